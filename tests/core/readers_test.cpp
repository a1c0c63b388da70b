#include <cmath>

#include "core/io/atomic.h"
#include "core/io/byte_source.h"
#include "core/io/numbers.h"
#include "tests/support/scratch.h"
#include "zoo/random.h"
#include "zoo/table_reader.h"

namespace zoo::testing {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using Lines = std::vector<std::string>;
using Table = std::vector<Lines>;

class Readers : public ScratchTest {
 protected:
  Lines lines_of(std::string_view bytes) const {
    LineReader reader(write("text", bytes));
    Lines lines;
    while (const auto line = reader.next()) lines.emplace_back(*line);
    return lines;
  }

  /// The header, then the rows.
  Table cells_of(std::string_view bytes, const std::string& known_column = "") const {
    TableReader reader(write("t.csv", bytes), {.known_column = known_column});
    Table table{reader.format().columns};
    Cells cells;
    for (Record record; reader.next(record);) {
      reader.format().split(record, cells);
      table.emplace_back(cells.text.begin(), cells.text.end());
    }
    return table;
  }

  std::string gzipped(std::string_view bytes) const {
    replace_file(folder() / "packed.gz", bytes);
    return read_file(folder() / "packed.gz");
  }
};

TEST_F(Readers, EveryWayOfSavingTextGivesTheSameLines) {
  for (const std::string& bytes :
       {"a\né€\n"s, "a\né€"s, "a\r\né€\r\n"s, "a\ré€\r"s, "\uFEFFa\né€\n"s,
        "\xFF\xFE\x61\0\n\0\xE9\0\xAC\x20\n\0"s, "\xFE\xFF\0\x61\0\n\0\xE9\x20\xAC"s, gzipped("a\né€\n"),
        gzipped("a\n") + gzipped("é€\n")}) {
    EXPECT_THAT(lines_of(bytes), ElementsAre("a", "é€")) << quote(bytes);
  }

  EXPECT_THAT(lines_of(""), ElementsAre());
}

TEST_F(Readers, NoEncodingIsGuessed) {
  for (const std::string& bytes : {"a\n\xE9\x80\n"s, "a\n\xC8\xE2\xE0\xED\n"s, "a\nb\0c\0"s}) {
    EXPECT_THAT(mistake_in([&] { lines_of(bytes); }), AllOf(HasSubstr("text:2: "), HasSubstr("--encoding")));
  }
  EXPECT_THAT(mistake_in([&] { lines_of("\xFF\xFE\x61\0\n\0\x62"s); }),
              HasSubstr("text:2: this line is not UTF-16LE"));
}

TEST_F(Readers, ANamedEncodingHoldsUnlessAMarkSaysOtherwise) {
  set_text_encoding("gb18030");
  std::string many;  // Long enough for a character to straddle two reads.
  for (int line = 0; line < 30'000; ++line) many += "\xD6\xD0\xCE\xC4\n";
  EXPECT_EQ(lines_of(many), Lines(30'000, "中文"));
  EXPECT_THAT(mistake_in([&] { lines_of(many + "\xFF\xFF\n"); }),
              HasSubstr("text:30001: this line is not gb18030"));
  EXPECT_THAT(lines_of("\uFEFFé\n"), ElementsAre("é"));
  set_text_encoding("windows-1258");
  EXPECT_THAT(lines_of("ba"), ElementsAre("ba"));
  EXPECT_THAT(mistake_in([] { set_text_encoding("ascii//IGNORE"); }), HasSubstr("is not an encoding"));
  set_text_encoding("utf8");
}

TEST(Spreadsheets, RunNoCellAndTheMarkComesOffAgain) {
  for (const std::string text : {"=A1", "+1+1", "-2+3", "@SUM(A1)", "\t=A1", " =A1", "'=A1"}) {
    EXPECT_EQ(spreadsheet_cell(text), '\'' + text);
    EXPECT_EQ(from_spreadsheet(spreadsheet_cell(text)), text);
  }
  for (const std::string text : {"-1.5", "-1e-07", "+", "-", "<=50K", "'tis", ""}) {
    EXPECT_EQ(spreadsheet_cell(text), text);
    EXPECT_EQ(from_spreadsheet(text), text);
  }
}

TEST_F(Readers, AStrayCarriageReturnDoesNotEndALine) {
  EXPECT_THAT(lines_of("a\rb\nc\n"), ElementsAre("a\rb", "c"));
}

TEST_F(Readers, LinesSurviveBufferBoundaries) {
  Lines expected;
  for (int i = 0; i < 3000; ++i) expected.emplace_back(i % 700, static_cast<char>('a' + (i % 26)));
  EXPECT_EQ(lines_of(gzipped(join(expected, "\r\n"))), expected);
}

TEST_F(Readers, WhatIsNotWholeTextIsRefusedByName) {
  const std::string packed = gzipped(std::string(5000, 'x'));
  EXPECT_THAT(mistake_in([&] { lines_of(packed.substr(0, packed.size() - 9)); }), HasSubstr("cut short"));
  EXPECT_THAT(mistake_in([&] { lines_of("PK\x03\x04...."); }), HasSubstr("Excel"));
  EXPECT_THAT(mistake_in([&] { lines_of("abcdefgh\nxy\0z"s); }), HasSubstr("text:2: found a zero byte"));
  EXPECT_THAT(mistake_in([&] { lines_of(std::string(17 << 20, 'x')); }), HasSubstr("longer than 16 MB"));
}

TEST_F(Readers, EveryWayOfSavingATableGivesTheSameCells) {
  const Table expected{{"x", "y z", "w"}, {"1", "a", ""}, {"2", "b", "c"}};
  for (const char* text :
       {"x,y z,w\n1,a,\n2,b,c\n", "x;y z;w\n1;a;\n2;b;c", "x\ty z\tw\n1\ta\t\n2\tb\tc\n",
        "x|y z|w\n1|a|\n2|b|c\n", "\n\nx,y z,w\n\n1,a,\n,,\n2,b,c\n\n", "x, y z ,w\n 1, a,\n2 , \"b\",c\n",
        "Sales 2024\nx,y z,w\n1,a,\n2,b,c\n", "Sales,,\n,,\nx,y z,w\n1,a,\n2,b,c\n",
        "# made by me, today\nx,y z,w\n1,a,\n2,b,c\n", "sep=;\nx;y z;w\n1;a;\n2;b;c\n",
        "x,y z,w,\n1,a,,\n2,b,c,\n", "\"x\",\"y z\",\"w\"\n\"1\",\"a\",\"\"\n\"2\",\"b\",\"c\"\n"}) {
    EXPECT_EQ(cells_of(text), expected) << text;
  }
}

TEST_F(Readers, AKnownColumnFindsTheHeaderBelowAnything) {
  for (const char* text : {"Report, March\na,b\n1,2\n", "Title,,,,\na,b,,,\n1,2,,note,\n",
                           "By,Bob\n\nA,B\n1,2\n", "Values of b\nb\na,b\n1,2\na,b\n"}) {
    const Table table = cells_of(text, "b");
    EXPECT_EQ(table, (Table{table[0], {"1", "2"}})) << text;
  }
}

TEST_F(Readers, ADecimalMarkThatTheFileDoesNotShowIsNotGuessed) {
  for (const char* text : {"a;b\n991;1.158\n", "tags,b\n\"3,4\",1.158\n"}) {
    EXPECT_EQ(TableReader(write("t.csv", text)).format().number("1.158").kind, NumericCell::Kind::Ambiguous)
        << text;
  }
}

TEST(Numbers, TheFastPathAgreesWithTheGeneralOneOrStandsAside) {
  const TableFormat format{.columns = {"a", "b"}};
  Random random({1});
  Cells cells;
  int taken = 0;
  for (int round = 0; round < 200'000; ++round) {
    std::string cell;
    const std::string_view odd = "-.e+ /:x\xC3";
    for (std::size_t left = random.below(36); left > 0; --left) {
      cell += random.below(6) == 0 ? odd[random.below(random.below(2) == 0 ? 2 : odd.size())]
                                   : static_cast<char>('0' + random.below(10));
    }
    format.split({cell + ",-7.5"}, cells);
    std::array<double, 2> values{};
    format.plain_numbers(cells, std::array<std::size_t, 2>{0, 1}, values);
    ASSERT_EQ(values[1], -7.5) << cell;
    if (std::isnan(values[0])) continue;
    ++taken;
    ASSERT_TRUE(format.number(cells.text[0]).is_usable()) << cell;
    const double exact = format.number(cells.text[0]).value;
    ASSERT_NEAR(values[0], exact, cell.size() <= 16 ? 0 : 1e-10 * std::abs(exact)) << cell;
  }
  EXPECT_GT(taken, 30'000);
}

TEST_F(Readers, QuotedCellsHoldSeparatorsQuotesAndLineEnds) {
  const Lines awkward{"a,b", "say \"hi\"", "two\n\nlines", "5\" disk"};
  const std::string row =
      cat(csv_cell(awkward[0]), ',', csv_cell(awkward[1]), ',', csv_cell(awkward[2]), ",5\" disk");
  EXPECT_EQ(cells_of("p,q,r,s\n" + row).at(1), awkward);
}

TEST_F(Readers, DecimalCommasAreNotTakenForSeparators) {
  EXPECT_EQ(cells_of("a;b\n1,5;2,5\n3,5;4,5\n").at(1), (Lines{"1,5", "2,5"}));
  EXPECT_EQ(cells_of("a\n1,5\n3,5\n").at(1), Lines{"1,5"});
  EXPECT_EQ(TableReader(write("t.csv", "a;b\n1,5;1.234\n")).format().number("1.234").value, 1234);
}

TEST_F(Readers, HeadersWithBracketsAreNoJson) {
  EXPECT_EQ(cells_of("[id],{name}\n1,2\n")[0], (Lines{"[id]", "{name}"}));
  EXPECT_THAT(mistake_in([&] { cells_of("{\"a\": 1}\n"); }), HasSubstr("is JSON"));
}

TEST_F(Readers, BrokenTablesNameTheLine) {
  EXPECT_THAT(mistake_in([&] { cells_of("a,b\n1,2\n3\n4,5\n"); }),
              HasSubstr("t.csv:3: the row has 1 cell and the header has 2"));
  EXPECT_THAT(mistake_in([&] { cells_of("a,b\n1,2\n3,\"4\n5,6\n"); }), HasSubstr("t.csv:3: a quote opens"));
  EXPECT_THAT(mistake_in([&] { cells_of("a,b\n1,\"big\n2,p\n3,\"small\n"); }),
              HasSubstr("t.csv:2: a quote opens"));
  EXPECT_THAT(mistake_in([&] { cells_of("1,2,1\n1,2,3\n"); }), HasSubstr("Add a header line"));
  EXPECT_THAT(mistake_in([&] { cells_of("\n\n"); }), HasSubstr("is empty"));
}

TEST_F(Readers, ACellPushedIntoAnUnnamedColumnIsRefused) {
  EXPECT_THAT(mistake_in([&] { cells_of("a,b,\n1,2,\n1,200,3\n"); }),
              HasSubstr("t.csv:3: the row has 3 cells"));
}

TEST(Numbers, AreReadAsAccountantsWriteThem) {
  const std::map<double, Lines> spellings{
      {-1222.99,
       {"$(1,222.99)", "($1,222.99)", "$ (1,222.99)", "-$1,222.99", "$-1,222.99", "1,222.99-", "1.222,99- €",
        "(1.222,99) €", "1,222.99 CR", "\u22121\u202F222,99\u00A0€", "\u20131222.99", "EUR -1.222,99",
        "－１２２２．９９", "(USD 1,222.99)"}},
      {0, {"$-", "$ -", "- €", "£\u2013", "USD -"}},
      {1200,
       {"USD 1,200.00", "1,200.00 USD", "USD1200.00", "US$1,200", "R$ 1.200,00", "1.200,00 €", "1.200,- €",
        "CHF 1'200.\u2013", "Rs. 1200", "1 200 kr.", "1200 zł", "1,200.00 DR", "₹1,200.00"}},
      {12'345'678, {"1,23,45,678"}}};
  for (const auto& [value, texts] : spellings) {
    for (const std::string& text : texts) {
      const NumericCell cell = parse_number(text, DecimalMark::LikelyPoint);
      EXPECT_TRUE(cell.is_usable()) << text;
      EXPECT_DOUBLE_EQ(cell.value, value) << text;
    }
  }
  for (const char* text :
       {"$", "(-5)", "--5", "5-6", "1.-5.", "PHP5", "CAD-2", "5 CR-", "A-", "$5k", "5%%", "$()"}) {
    EXPECT_EQ(parse_number(text, DecimalMark::Point).kind, NumericCell::Kind::Text) << text;
  }
}

TEST(Numbers, AreReadAsPeopleWriteThem) {
  for (const auto& [text, value] : std::map<std::string, double>{{"1e3", 1000},
                                                                 {"+3", 3},
                                                                 {"\u22123.5", -3.5},
                                                                 {"(12)", -12},
                                                                 {"1,234.5", 1234.5},
                                                                 {"1.234,5", 1234.5},
                                                                 {"1 234 567", 1234567},
                                                                 {"0,125", 0.125},
                                                                 {"-$5", -5},
                                                                 {"50 %", 0.5},
                                                                 {".5", 0.5}}) {
    const NumericCell cell = parse_number(text, DecimalMark::LikelyPoint);
    EXPECT_TRUE(cell.is_usable()) << text;
    EXPECT_DOUBLE_EQ(cell.value, value) << text;
  }
  for (const char* text : {"", "NA", "nan", "?", "#N/A"}) {
    EXPECT_EQ(parse_number(text, DecimalMark::Point).kind, NumericCell::Kind::Missing) << text;
  }
  for (const char* text : {"12kg", "1.2.3", "2024-01-02", "1,2,3", "12 34", "0x10"}) {
    EXPECT_EQ(parse_number(text, DecimalMark::Point).kind, NumericCell::Kind::Text) << text;
  }
  EXPECT_EQ(parse_number("1,234", DecimalMark::LikelyPoint).kind, NumericCell::Kind::Ambiguous);
  EXPECT_EQ(parse_number("1,234", DecimalMark::Point).value, 1234);
  EXPECT_EQ(parse_number("1,234", DecimalMark::Comma).value, 1.234);
}

}  // namespace
}  // namespace zoo::testing
