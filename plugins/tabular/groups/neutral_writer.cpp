#include "plugins/tabular/groups/neutral_writer.h"

#include <ATen/ATen.h>

#include <set>

#include "plugins/tabular/groups/exposures.h"
#include "plugins/tabular/output/writer.h"
#include "zoo/memory.h"

namespace zoo::tabular {
namespace {

class NeutralWriter : public ResultWriter {
 public:
  NeutralWriter(const Setup& setup, std::unique_ptr<ResultWriter> plain)
      : _setup(setup),
        _plain(std::move(plain)),
        _exposures(std::ssize(setup.exposed_columns())),
        _width(std::ssize(setup.schema.targets)) {}

  void write(const std::any& result) override {
    if (!result.has_value()) return;
    const auto& estimates = std::any_cast<const Estimates&>(result);
    require_memory(0);
    _plain->write(Estimates{.file = estimates.file, .notes = estimates.notes});
    _text_ids.insert(estimates.text_ids.begin(), estimates.text_ids.end());
    _exposures.append(estimates.exposures);
    _values.insert(_values.end(), estimates.values.begin(), estimates.values.end());
    for (const std::string& group : estimates.groups) _groups[group].push_back(_rows++);
    std::string ids;
    for (const std::string& id : estimates.ids) ids += id + '\0';
    _ids.append(std::span(ids));
    _runs.emplace_back(estimates.rows, ids.size());
  }

  bool needs_all() const override { return true; }

  void finish() override {
    neutralise();
    auto value = _values.begin();
    for (std::uint64_t offset = 0; const auto [rows, bytes] : _runs) {
      std::string ids(bytes, ' ');
      _ids.read(std::exchange(offset, offset + bytes), std::span(ids));
      const auto first = std::exchange(value, value + (static_cast<std::int64_t>(rows) * _width));
      _plain->write(Estimates{.rows = rows,
                              .values = {first, value},
                              .ids = split(ids, '\0'),
                              .text_ids = {_text_ids.begin(), _text_ids.end()}});
    }
    _plain->finish();
  }

 private:
  void neutralise() {
    const at::Tensor all = at::from_blob(_values.data(), {_rows, _width}, at::kDouble);
    for (const auto& [name, rows] : _groups) {
      if (std::ssize(rows) <= _exposures.features() + 1) {
        throw InputError(cat(
            "predict.neutralise: ", _setup.group ? "the group " + quote(name) : "the table", " has only ",
            count_of(std::ssize(rows), "row"), ", so its fit by ", count_of(_exposures.features(), "column"),
            " would be the whole prediction. Name fewer in --data.neutral, or remove those rows."));
      }
      const at::Tensor index = at::tensor(std::vector<std::int64_t>(rows.begin(), rows.end()));
      all.index_add_(0, index, _exposures.fit(rows, all.index_select(0, index)),
                     -_setup.neutralised_share.value_or(0));
    }
  }

  const Setup& _setup;
  std::unique_ptr<ResultWriter> _plain;
  Exposures _exposures;
  std::int64_t _width;
  std::uint32_t _rows = 0;
  std::vector<double> _values;
  std::map<std::string, std::vector<std::uint32_t>> _groups;
  std::set<std::size_t> _text_ids;
  Spool _ids;
  std::vector<std::pair<std::size_t, std::size_t>> _runs;  // Each result's rows, and the bytes of its ids.
};

}  // namespace

std::unique_ptr<ResultWriter> make_neutral_writer(const Setup& setup, std::unique_ptr<ResultWriter> plain) {
  return std::make_unique<NeutralWriter>(setup, std::move(plain));
}

}  // namespace zoo::tabular
