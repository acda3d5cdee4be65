#include <milgrad/tests/application.hpp>

#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/readers.hpp>

namespace {

Dataset table_from(const std::string& text, const ReadOptions& options = {}) {
  return read_dataset(Scratch().write("t.csv", text), options);
}

std::string as_line(const Dataset& data) {
  std::string text;
  for (const Bag& bag : data.bags)
    text += fmt::format("{}:{}:{} ", bag.id, data.classes[bag.label], bag.instances().to_vector());
  return text;
}

}  // namespace

TEST_CASE("a table as people save it gives the clean file's result") {
  const std::string text = GENERATE(
      "bag,label,a,b\né,0,1.5,2000\nx,1,-3,4\né,0,5,0.25\n",
      "\xef\xbb\xbf"
      "Bag ID;Label;a;b\r\né;0;1,5;2.000\r\n;;;\r\nx;1,0;-3;4\r\né;0;5;0,25",
      "My study\n\nexported,2024\nBAG\tClass\ta\tb\né\t0\t1,5\t2000\nx\t1\t\u22123\t+4\né\t0\t5\t2,5E-1\n",
      "Title,,,\n bag , label , a , b ,\r \"é\" , 0. , 1.5 , \"2,000\" ,\rx,1,-3,4.,\ré,0,5,.25,\r",
      "Study A, site B, week 3, final\nbag,label,a,b\né,0,1.5,2000\nx,1,-3,4\né,0,5,0.25\n",
      ",bag,instance_id,a,b,bag_label,instance_label\n7,é,1,1.5,2e3,0,0\n3,x,2,-3,4,1,1\n5,é,3,5,0.25,0,0\n",
      "\"bag\" \"label\" \"a\" \"b\"\n\"1\" \"é\" 0 1.5  2000\n\"2\" \"x\" 1 -3 4\n\"3\" \"é\" 0 5 0.25\n",
      "sep=;\nbag;label;a;b\né;0;1.5;2'000\nx;1;-3;4\né;0;5;0.25\n");
  INFO(text);
  const Dataset data = table_from(text);
  CHECK(as_line(data) == "é:0:[1.5, 2000, 5, 0.25] x:1:[-3, 4] ");
  CHECK(data.feature_names == std::vector<std::string>{"a", "b"});
}

TEST_CASE("what is ambiguous or wrong in a table gets a message with the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"a,0,5,2\nb,1,3,4\n", "ReadOptions::no_header, with ReadOptions::bag_column"},
       {"bag,label,site,a\nx,0,left,1\ny,1,right,2\n", "ReadOptions::ignore_columns 3"},
       {"bag,label,class,a\nx,0,0,1\ny,1,1,2\n", "choose one with ReadOptions::label_column"},
       {"thing,label,a\nx,0,1\ny,1,2\n", "ReadOptions::bag_column"},
       {"bag,label,a,b\r\nx,0,1,2\r\n\r\ny,1,NaN,2\r\n", "t.csv: line 4, column 3 (a): 'NaN'"},
       {"bag,label,a,b\nx,0,1,\ny,1,1,2\n", "line 2, column 4 (b): the cell is empty"},
       {"bag,label,a\nx,0,1e39\ny,1,2\n", "not a finite"},
       {"bag,label,a\nx,0,1\ny,1,2\nx,1,3\n", "bag 'x' has conflicting labels"},
       {"bag,label,a\nx,0,1\ny,1,2\nz,,3\n", "bag 'z' has a missing label"},
       {"bag,label,a\nx,0,1,5\ny,1,2\n", "line 2 has 4 cells"},
       {"bag\tlabel\ta\nx\t0\t1,234\ny\t1\t2\n", "'1,234' is ambiguous"},
       {"bag;label;a\nx;0;0,5\ny;1;2.5\n", "decimal mark"},
       {"bag,label,a\nx,0,1,5\ny,1,2,5\nz,1,3,5\n", "line 2 has 4 cells"},
       {"bag,label,a\nx,0,1\ny,1,2\nX,0,3\n", "'x' and 'X' differ only in letter case"},
       {"bag,label,a\n\"x,0,1\ny,1,2\n", "line 2 is never closed"},
       {"bag,label,a\n\xe9,0,1\ny,1,2\n", "line 2 is not UTF-8"},
       {std::string("\xff\xfe"
                    "b\0a\0",
                    6),
        "UTF-16"},
       {"bag,label,a,a\nx,0,1,2\ny,1,2,3\n", "two columns are named 'a'"},
       {"bag,label,a\nx,1,1\ny,1,2\n", "only one class"},
       {"Title\n;bTa", "no rows below the header"},
       {"bag,label,a\n", "no rows below the header"},
       {"", "empty"}}));
  INFO(text);
  CHECK_THROWS_WITH(table_from(text), Says(message));
}

TEST_CASE("columns by position, and row indices that have no telling name") {
  const ReadOptions flags{.bag_column = "1", .label_column = "4", .ignore_columns = {"2"}, .no_header = true};
  CHECK(as_line(table_from("M-1,c1,42,1.\nM-2,c2,7,0.\n", flags)) == "M-1:1:[42] M-2:0:[7] ");
  CHECK(as_line(table_from("n,bag,label,a\n1,x,0,5\n2,x,0,6\n3,y,1,7\n4,y,1,9\n")) ==
        "x:0:[5, 6] y:1:[7, 9] ");
  CHECK(table_from("bag,label,f1,f2\nx,0,1,5\nx,0,2,6\ny,1,3,7\ny,1,4,9\n").feature_names.size() == 2);
}

TEST_CASE("a cell in quotes may hold separators, quotes and line breaks, which count as lines") {
  const std::string text = "bag,label,a\r\n \"x,\"\"1\"\"\ny\" ,0,1\r\n\"5\" tall\",1,2\r\n6\",1,";
  CHECK(as_line(table_from(text + "3")) == "x,\"1\"\ny:0:[1] 5\" tall:1:[2] 6\":1:[3] ");
  CHECK_THROWS_WITH(table_from(text + "z"), Says("line 5, column 3"));
}

TEST_CASE("ids stay text") {
  CHECK(as_line(table_from("bag,label,a\n007,0,1\n7,1,2\n7.0,0,3\n")) == "007:0:[1] 7:1:[2] 7.0:0:[3] ");
}

TEST_CASE("the positive class is the natural one, in any row order") {
  const auto [negative, positive] = GENERATE(table<std::string, std::string>({{"0", "1"},
                                                                              {"-1", "1"},
                                                                              {"0.", "1."},
                                                                              {"neg", "pos"},
                                                                              {"No", "Yes"},
                                                                              {"normal", "tumor"},
                                                                              {"normal", "abnormal"},
                                                                              {"non-musk", "musk"},
                                                                              {"healthy", "covid"},
                                                                              {"FALSE", "TRUE"},
                                                                              {"HER2-", "HER2+"},
                                                                              {"2", "10"}}));
  const std::string first = fmt::format("x,{},1\n", negative), second = fmt::format("y,{},2\n", positive);
  CHECK(labels_of(table_from("bag,label,a\n" + first + second).bags) == std::vector{0, 1});
  CHECK(labels_of(table_from("bag,label,a\n" + second + first).bags) == std::vector{1, 0});
  CHECK(labels_of(table_from("bag,label,a\n" + first + second, {.positive = negative}).bags) ==
        std::vector{1, 0});
}

TEST_CASE("for a model, columns are matched by name and labels by class") {
  const ReadOptions model{
      .classes = {"normal", "tumor"}, .feature_names = {"a", "b"}, .labels_required = false};
  CHECK(as_line(table_from("B,note,a,bag,label\n2,hello,1,x,Tumor\n", model)) == "x:tumor:[1, 2] ");
  CHECK(table_from("bag,a,b\nx,1,2\n", model).bags[0].label == Bag::unlabelled);
  CHECK_THROWS_WITH(table_from("bag,a,c\nx,1,2\n", model), Says("'b' is missing"));
  CHECK_THROWS_WITH(table_from("bag,a,b,label\nx,1,2,other\n", model),
                    Says("not one of the model's classes"));
  CHECK(labels_of(table_from("bag,a,label\nx,1,tumor\ny,2,normal\n",
                             {.classes = {"0", "1"}, .labels_required = false})
                      .bags) == std::vector{1, 0});
}

TEST_CASE("patients and coordinates are no features") {
  const Dataset data = table_from("case_id,slide_id,x,y,a,label\n1,s1,0,256,5,0\n1,s2,256,0,6,1\n");
  CHECK(as_line(data) == "s1:0:[5] s2:1:[6] ");
  CHECK(data.bags[1].group == "1");
  CHECK(data.specimen(1).coordinates.to_vector() == Values{256, 0});
}

TEST_CASE("malformed numbers are not numbers") {
  for (const char* cell : {"1,23", "1 2", "0,123", "1.2.3", "0x10", "+-1", "1e", "5%", "-", ",", "1,234,56"})
    CHECK_FALSE(app::parse_number(cell, '.').has_value());
  CHECK(app::parse_number("-1.234.567,5", ',') == -1234567.5);
}

TEST_CASE("another spelling of a label does not become a class") {
  std::string text = "bag,label,f1\n";
  for (int i = 0; i < 12; ++i) text += fmt::format("b{},{},0.{}\n", i, i % 2 == 0 ? "normal" : "tumor", i);
  CHECK(table_from(text + "x,Tumor.,1\n").classes == std::vector<std::string>{"normal", "tumor"});
  CHECK_THROWS_WITH(table_from(text + "x,tumour,1\n"), Says("only bag 'x' has the label 'tumour'"));
}

TEST_CASE("training from a model of another task brings its own classes") {
  CHECK(table_from("bag,label,f\nx,a,1\ny,b,2\n", {.classes = {"normal", "tumor"}}).classes ==
        std::vector<std::string>{"a", "b"});
}
