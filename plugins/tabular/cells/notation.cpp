#include "plugins/tabular/cells/notation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "zoo/number_symbol.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr NumericCell no_reading{NumericCell::Kind::Ambiguous};

bool is_same_currency(const std::string& one, const std::string& other) {
  static constexpr auto currencies = std::to_array<std::string_view>(
      {" $ US$ USD usd ", " € EUR eur ", " £ GBP gbp ",  " ¥ ￥ 円 JP¥ JPY ", " ¥ ￥ 元 CN¥ CNY RMB ",
       " ₹ Rs INR ",      " Rs PKR ",    " kr Kr SEK ",  " kr Kr NOK ",       " kr Kr DKK ",
       " Fr CHF chf ",    " R$ BRL ",    " C$ CA$ CAD ", " A$ AU$ AUD ",      " NZ$ NZD ",
       " HK$ HKD ",       " S$ SGD ",    " NT$ TWD ",    " MX$ MXN ",         " ₩ KRW ",
       " ₽ руб RUB ",     " ₺ TL TRY ",  " ₪ ILS ",      " ₫ VND ",           " ₱ PHP ",
       " ₦ NGN ",         " ₴ UAH ",     " ฿ THB ",      " zł PLN ",          " Kč CZK ",
       " Rp IDR ",        " RM MYR ",    " lei RON "});
  const std::array words{' ' + one + ' ', ' ' + other + ' '};
  return std::ranges::any_of(currencies, [&](std::string_view spellings) {
    return spellings.find(words[0]) != std::string_view::npos &&
           spellings.find(words[1]) != std::string_view::npos;
  });
}

/// New rows may lie somewhat beyond those of training.
bool is_within_reach(const Notation& notation, double value) {
  return value >= notation.least - (std::abs(notation.least) / 2) &&
         value <= notation.greatest + (std::abs(notation.greatest) / 2);
}

NumericCell only_one_within_reach(const Notation& notation, double one, double other) {
  const bool is_one = is_within_reach(notation, one);
  if (is_one == is_within_reach(notation, other)) return no_reading;
  return {NumericCell::Kind::Number, is_one ? one : other};
}

/// Bare numbers beyond 2 are hardly fractions, and far beyond 100 hardly per cent.
NumericCell percentage_among_bare(const Notation& notation, double fraction) {
  const double size = std::max(std::abs(notation.least), std::abs(notation.greatest));
  const double points = 100 * fraction;
  if (size <= 2) return only_one_within_reach(notation, fraction, points);
  const bool is_likely =
      is_within_reach(notation, points) || (size > 10 && size <= 100 && std::abs(points) <= 100);
  return is_likely ? NumericCell{NumericCell::Kind::Number, points} : no_reading;
}

}  // namespace

NumericCell Notation::convert(std::string_view cell, NumericCell number) const {
  if (!number.is_usable() || number.value == 0 || symbol == "*") return number;
  const std::string own = number_symbol(cell);
  if (own == symbol) return number;
  if (own.empty()) {
    return is_percent() ? only_one_within_reach(*this, number.value, number.value / 100) : number;
  }
  if (symbol.empty()) return own == "%" ? percentage_among_bare(*this, number.value) : number;
  return is_same_currency(own, symbol) ? number : no_reading;
}

std::string Notation::why_not(std::string_view cell) const {
  if (symbol.empty()) {
    return cat(" is in per cent, and the column's other numbers, from ", least, " to ", greatest,
               ", do not show whether they are. Write it as they are written.");
  }
  if (!number_symbol(cell).empty()) {
    return cat(" is not in ", quote(symbol), ", the column's unit. Convert it.");
  }
  return cat(" could be per cent or a fraction, in a column from ", 100 * least, "% to ", 100 * greatest,
             "%. Write it with a %.");
}

}  // namespace zoo::tabular
