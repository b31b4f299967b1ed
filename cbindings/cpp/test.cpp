// Tests of gboost.hpp. The Makefile runs them under AddressSanitizer, which also finds leaks.
#include <array>
#include <cmath>
#include <fstream>
#include <gboost.hpp>
#include <iostream>
#include <numeric>
#include <thread>

#include "../../tests/c/arrow.h"
#include "check.hpp"

namespace {

using namespace gboost;
using Doubles = std::vector<double>;
using Strings = std::vector<std::string>;

static_assert(!std::is_constructible<Numbers, Doubles>::value, "a temporary cannot be borrowed");
static_assert(!std::is_constructible<Column, Doubles>::value, "a temporary cannot be borrowed");
static_assert(std::is_nothrow_move_constructible<Model>::value, "vectors move models");

bool near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::max(1.0, std::abs(b)); }

const std::size_t rows = 140, cols = 3;

// Whole features, of which the last does not matter, and a model of 20 stages.
struct Regression {
    Doubles x = Doubles(rows * cols), y = Doubles(rows);
    Data data = Data::table(0);
    Model model{"n_estimators=20"};

    Regression() {
        for (std::size_t i = 0; i < rows; i++) {
            const double a = double(i % 7), b = double(i % 4);
            x[i * cols] = a, x[i * cols + 1] = b, x[i * cols + 2] = double(i % 5);
            y[i] = 3 * a + b * b;
        }
        data = Data::dense(x, rows, cols);
        data.set("label", y);
        model.fit(data);
    }
};

void one_stump_by_hand() {
    Model model("n_estimators=1 max_depth=1 learning_rate=0.5");
    model.fit({1, 2, 3, 4}, 1, {0, 0, 4, 6});
    // The mean is 2.5, and the two sides' means are 0 and 5.
    CHECK(model.predict({0, 9}, 1) == Doubles({1.25, 3.75}));
    CHECK(model.predict_row({9}) == 3.75);
}

template <class T> void keeps_sign_and_size(T low, T high) {
    const std::array<T, 2> x = {{low, high}};
    Data data = Data::dense(x, 2, 1);
    data.set("label", {1, 2});
    Model model("n_estimators=1 learning_rate=1");
    model.fit(data);
    CHECK(model.predict({double(low), double(high)}, 1) == Doubles({1, 2}));
}

void types() {
    keeps_sign_and_size<float>(-0.5f, 0.25f);
    keeps_sign_and_size<signed char>(-5, 5);
    keeps_sign_and_size<short>(-500, 5);
    keeps_sign_and_size<int>(-100000, 5);
    keeps_sign_and_size<long long>(-(1LL << 40), 5);
    keeps_sign_and_size<std::uint8_t>(5, UINT8_MAX);
    keeps_sign_and_size<std::uint16_t>(5, UINT16_MAX);
    keeps_sign_and_size<std::uint32_t>(5, UINT32_MAX);
    keeps_sign_and_size<std::uint64_t>(5, 1ULL << 63);
}

void layouts_and_outputs_agree(const Regression &r) {
    const Doubles all = r.model.predict(r.x, cols);
    std::vector<float> transposed, entries;
    std::vector<std::size_t> offsets = {0}, indices;
    for (std::size_t col = 0; col < cols; offsets.push_back(indices.size()), col++)
        for (std::size_t row = 0; row < rows; row++) {
            transposed.push_back(float(r.x[row * cols + col]));
            if (transposed.back() != 0) indices.push_back(row), entries.push_back(transposed.back());
        }
    const Layout by_column = Layout::ColumnMajor;
    CHECK(r.model.predict(Data::dense(transposed, rows, cols, by_column)).values == all);
    CHECK(r.model.predict(Data::sparse(offsets, indices, entries, rows, cols, by_column)).values == all);
    CHECK(r.model.predict(Data::strided(&r.x[(rows - 1) * cols], rows, cols, -24, 8)).values ==
          Doubles(all.rbegin(), all.rend()));

    CHECK(r.model.predict_staged(r.data)(4, 7) == r.model.predict(r.data, Output::Value, 5)(7, 0));
    CHECK(r.model.predict(r.data, Output::Leaf).cols == 20);
    double shap[cols + 1] = {};
    r.model.predict_row(std::vector<int>{1, 1, 1}, shap, Output::Shap, {10});
    CHECK(near(std::accumulate(shap, shap + cols + 1, 0.0), all[1] + 10));
}

void table_with_text_and_gaps() {
    struct Person {
        std::string town;
        short age;
        char code[4];
    };
    const std::vector<Person> people = {
        {"Oslo", 20, "ab"}, {" Bern ", 20, "c"}, {"NA", -1, "c"}, {"", 60, "ab"}};
    Data train = Data::table(4);
    train.add_numbers("age", {people, &Person::age, -1});
    train.add_strings("town", people, &Person::town, "NA");
    train.add_fixed_text("code", people[0].code, 4, sizeof(Person));
    train.set("label", {0, 1, 0, 1});
    train.set_names("class_names", {"no", "yes"});
    Model model("loss=log_loss n_estimators=5");
    model.fit(train);
    CHECK(model.levels(1) == Strings({"Bern", "Oslo"}));
    CHECK(model.get_text("class_names") == Strings({"no", "yes"}));

    const std::vector<int> towns = {1, 2, 0, 0};
    const double ages[] = {20, 20, NAN, 60};
    Data reordered = Data::table(4);
    reordered.add_strings("code", {"ab", "c", "c", "ab"});
    reordered.add_coded("town", {towns, 0}, {"Oslo", "Bern"}, 1);
    reordered.add_numbers("age", ages);
    const Matrix p = model.predict(train, Output::Probability);
    CHECK(model.predict(reordered, Output::Probability).values == p.values);
    const Doubles row = {20, model.level_code(1, "Bern"), model.level_code(2, "c")};
    CHECK(model.predict_proba(row, 3)(0, 1) == p(1, 1));
}

void errors_name_their_cause(const Regression &r) {
    THROWS(Model("max_dept=3"), GB_ERROR_PARAMETER, "max_depth");
    THROWS(Model(std::string("max_depth=3\0junk", 16)), GB_ERROR_ARGUMENT, "NUL");
    THROWS(Model().predict(r.data), GB_ERROR_NOT_FITTED, "fit");
    THROWS(Model().fit(r.x, 2, r.y), GB_ERROR_ARGUMENT, "420 values, not 280");
    THROWS(r.model.predict({1, 2, 3, 4}, 3), GB_ERROR_ARGUMENT, "rows of 3");
    Doubles too_short(rows - 1);
    THROWS(r.model.predict_into(r.data, too_short), GB_ERROR_BUFFER, "out");
    THROWS(r.model.predict_row(r.x, {}, Output::Raw, {1, 2}), GB_ERROR_ARGUMENT, "offset");
    THROWS(Data::dense(r.x, SIZE_MAX, 2), GB_ERROR_ARGUMENT, "overflow");
    THROWS(Data::table(3).add_numbers("a", r.y), GB_ERROR_ARGUMENT, "column \"a\"");
    THROWS(Evaluation({0, 1}, {0, 1}, {1}), GB_ERROR_ARGUMENT, "weights");
    THROWS(Model::load("absent"), GB_ERROR_IO, "absent");
    THROWS(Model::from_bytes("tree", "lightgbm"), GB_ERROR_FORMAT, "");
}

void copies_and_files(const Regression &r) {
    Model copy = r.model;
    copy.set_params("warm_start=true n_estimators=30");
    copy.fit(r.data, r.data);
    CHECK(copy.n_stages() == 30 && r.model.n_stages() == 20);
    CHECK(r.model.params("n_estimators") == "20");
    copy = r.model;
    copy.save("model.gboost");
    CHECK(Model::load("model.gboost").to_bytes() == r.model.to_bytes());
    CHECK(Model::from_bytes(copy.to_bytes()).predict(r.x, cols) == r.model.predict(r.x, cols));
    CHECK(copy.to_bytes("dot", "tree=3").find("digraph") != std::string::npos);
}

struct Mine {};

bool throws_mine(const std::function<void()> &body) {
    try {
        body();
    } catch (const Mine &) {
        return true;
    }
    return false;
}

void exceptions_go_around_the_library(const Regression &r) {
    Callbacks progress, cancel, loss, scored;
    progress.progress = [](const Progress &) -> Flow { throw Mine(); };
    cancel.cancel = []() -> bool { throw Mine(); };
    loss.loss = [](const LossQuery &) { throw Mine(); };
    scored.scored = [](std::size_t, std::size_t) -> Flow { throw Mine(); };
    Model model = r.model;
    model.set_params("n_estimators=1000000 learning_rate=0.00001");
    CHECK(throws_mine([&] { model.fit(r.data, progress); }));
    CHECK(throws_mine([&] { model.fit(r.data, cancel); }));
    CHECK(throws_mine([&] { Model("loss=custom").fit(r.data, loss); }));
    CHECK(throws_mine([&] { r.model.search(r.data, "", "", &model, {}, scored); }));
    CHECK(throws_mine([&] { r.model.search(r.data, "", "", &model, {}, progress); }));
    CHECK(model.n_stages() == 20);
    model.set_params("n_estimators=2");
    model.fit(r.data);
    CHECK(model.n_stages() == 2);
}

void custom_loss_and_stopping(const Regression &r) {
    Callbacks callbacks;
    callbacks.loss = [](const LossQuery &q) {
        for (std::size_t i = 0; i < q.raw.size(); i++) q.gradient[i] = q.raw[i] - q.labels[i];
    };
    callbacks.progress = [](const Progress &p) { return p.stage < 5 ? Flow::Continue : Flow::Stop; };
    Model custom("loss=custom init=zero"), builtin("init=zero n_estimators=5");
    custom.fit(r.data, callbacks);
    builtin.fit(r.data);
    CHECK(near(custom.predict(r.data, Output::Raw)(9, 0), builtin.predict(r.data)(9, 0)));
}

void several_targets(const Regression &r) {
    Doubles labels;
    for (std::size_t i = 0; i < rows; i++) labels.insert(labels.end(), {r.y[i], -r.x[i * cols]});
    Data data = Data::dense(r.x, rows, cols);
    data.set("labels", labels);
    Callbacks callbacks;
    callbacks.loss = [](const LossQuery &q) {
        CHECK(q.targets == 2 && q.outputs == 2 && q.loss.size() == rows);
        for (std::size_t i = 0; i < q.raw.size(); i++) q.gradient[i] = q.raw[i] - q.labels[i];
    };
    const std::string params = " n_estimators=30 learning_rate=0.5 max_depth=5";
    Model custom("loss=custom" + params), builtin(params);
    custom.fit(data, callbacks);
    builtin.fit(data);
    for (const Model *model : {&custom, &builtin}) {
        const Doubles predicted = model->predict(r.x, cols);
        CHECK(predicted.size() == labels.size());
        for (std::size_t i = 0; i < 20; i++) CHECK(std::abs(predicted[i] - labels[i]) < 0.1);
    }
    THROWS(builtin.predict_row({1, 1, 1}), GB_ERROR_BUFFER, "2 are");
    CHECK(Evaluation::of_targets({1, 2, 3, 4}, {1, 2, 3, 8}, 2, {3, 1}).metric("mae") == 0.5);
    THROWS(Evaluation::of_targets({1, 2, 3, 4}, {1, 2}, 2), GB_ERROR_ARGUMENT, "predicted has 2");

    const std::size_t square = (cols + 1) * (cols + 1);
    const Matrix pairs = builtin.predict(data, Output::ShapInteraction);
    const double *second = &pairs.values[square];
    CHECK(pairs.cols == 2 * square);
    CHECK(near(std::accumulate(second, second + square, 0.0), builtin.predict(data)(0, 1)));
}

void survival(const Regression &r) {
    Doubles events(rows);
    for (std::size_t i = 0; i < rows; i++) events[i] = i % 3 != 0;
    Data data = Data::dense(r.x, rows, cols);
    data.set("label", r.y);
    data.set("event", events);
    Model model("loss=cox n_estimators=30");
    model.fit(data);
    CHECK(model.score(data) > 0.9);
    model.set_params("survival_times=[5, 20]");
    const Matrix curves = model.predict(data, Output::Survival);
    // Row 1 ends at 4, and row 6 at 22.
    CHECK(curves.cols == 2 && curves(1, 0) < curves(6, 0) && curves(6, 1) < curves(6, 0));
}

void cancelling_one_thread_leaves_the_other(const Regression &r) {
    Doubles other;
    std::thread thread([&] { other = r.model.permutation_importance(r.data, "", 200).values; });
    Callbacks callbacks;
    callbacks.cancel = [] { return true; };
    THROWS(r.model.permutation_importance(r.data, "", 1000000, 0, callbacks), GB_ERROR_CANCELLED, "");
    thread.join();
    CHECK(other.front() > 0.5 && other.back() < 0.01);
}

void metrics_and_search(const Regression &r) {
    const Doubles predicted = r.model.predict(r.x, cols);
    double mae = 0;
    for (std::size_t i = 0; i < rows; i++) mae += std::abs(predicted[i] - r.y[i]) / rows;
    CHECK(near(r.model.score(r.data, "mae"), mae));
    CHECK(near(r.model.score_staged(r.data, "mae").back(), mae));
    CHECK(near(r.model.evaluate(r.data).metric("mae"), mae));
    const Evaluation classes({0, 0, 1}, {0, 1, 1});
    CHECK(classes.get("confusion_matrix") == Doubles({1, 1, 0, 1}));
    CHECK(classes.report().find("recall") != std::string::npos);

    const auto folds = r.data.split("cv=3");
    Model best;
    const Results results = r.model.search(r.data, "max_depth=[1, 4]", "", &best, folds);
    CHECK(best.params("max_depth") == "4");
    CHECK(best.cross_validate(r.data, "", folds).best_score() == results.best_score());
    const auto sides = r.data.fold(folds, 2);
    best.fit(sides.first);
    CHECK(near(best.score(sides.second, results.text("metric")), results.get("test_scores")[5]));
    CHECK(best.predict(sides.first).rows + best.predict(sides.second).rows == rows);
}

void partial_dependence(const Regression &r) {
    const Matrix grid = r.model.dependence_grid(r.data, {1});
    CHECK(grid.values == Doubles({0, 1, 2, 3}));
    Doubles held = r.x;
    for (std::size_t i = 0; i < rows; i++) held[i * cols + 1] = 3;
    const Doubles predicted = r.model.predict(held, cols);
    const double mean = std::accumulate(predicted.begin(), predicted.end(), 0.0) / rows;
    CHECK(near(r.model.partial_dependence(&r.data, {1}, grid.values)(3, 0), mean));
    // The features are independent, so the trees' own weights give the same mean.
    CHECK(near(r.model.partial_dependence(nullptr, {1}, grid.values)(3, 0), mean));
}

void times_and_ordered_levels() {
    using namespace std::chrono;
    const std::vector<int> days = {18000, 18001, 18000, 18001, 18000}, sizes = {0, 0, 1, 1, 2};
    const std::vector<hours> waits = {hours(1), hours(1), hours(48), hours(2), hours(2)};
    const Doubles y = {1, 2, 30, 4, 5};
    Data train = Data::table(5);
    train.add_times("day", days, Unit::Days);
    train.add_chrono("wait", waits);
    train.add_ordered("size", sizes, {"small", "medium", "large"});
    train.set("label", y);
    Model model("n_estimators=200");
    model.fit(train);
    CHECK(model.get_text("feature_kinds") == Strings({"time", "duration", "ordered"}));
    CHECK(model.levels(2) == Strings({"small", "medium", "large"}) && train.cols() == 3);

    const std::vector<time_point<system_clock, milliseconds>> day(
        1, time_point<system_clock, milliseconds>(hours(24 * 18000)));
    const int wait[] = {2};
    Data row = Data::table(1);
    row.add_chrono("day", day);
    row.add_durations("wait", wait, Unit::Days);
    row.add_strings("size", {"medium"});
    CHECK(near(model.predict(row)(0, 0), 30));
}

void arrow_and_long_group_ids() {
    const double x[] = {1, 2, 3, 4};
    const void *buffers[] = {nullptr, x};
    ArrowSchema fields[] = {arrow_field("x", "g")};
    ArrowArray columns[] = {arrow_array(4, 2, buffers)};
    arrow_source source = arrow_table(fields, 1, columns, 1);
    {
        Data data = Data::arrow(arrow_open(&source));
        CHECK(data.rows() == 4 && data.cols() == 1 && source.unreleased == 1);
        const std::int64_t ids[] = {INT64_MAX, INT64_MAX - 1, INT64_MAX, INT64_MAX - 1};
        data.set_groups(ids);
        const std::vector<std::int32_t> folds = data.split("cv=2");
        CHECK(folds[0] == folds[2] && folds[1] == folds[3] && folds[0] != folds[1]);
    }
    CHECK(source.unreleased == 0);
    THROWS(Data::arrow(&source.stream), GB_ERROR_ARGUMENT, "released");
}

// Post codes that would be numbers in the second file alone.
void files() {
    std::ofstream("train.csv") << "post;price\n01234;1,5\n1234;4\nN1;9\n";
    std::ofstream("new.csv") << "id,post\n7,1234\n8,01234\n";
    Model model("n_estimators=1 learning_rate=1");
    const Data train = Data::read("train.csv", "label=price");
    CHECK(train.rows() == 3 && train.cols() == 1);
    model.fit(train);
    const Doubles prices = model.predict(model.read("new.csv")).values;
    CHECK(prices.size() == 2 && near(prices[0], 4) && near(prices[1], 1.5));
    THROWS(Data::read("train.csv", "label=cost"), GB_ERROR_DATA, "cost");
    THROWS(model.read("absent.csv"), GB_ERROR_IO, "absent.csv");
}

void streams() {
    const double x[] = {1, 2, 3, 4};
    const void *buffers[] = {nullptr, x};
    ArrowSchema fields[] = {arrow_field("x", "g"), arrow_field("y", "g")};
    ArrowArray columns[] = {arrow_array(4, 2, buffers), arrow_array(4, 2, buffers)};
    arrow_source source = arrow_table(fields, 2, columns, 1);
    bool is_down = false;
    const OpenStream open = [&](ArrowArrayStream *stream) {
        if (is_down) throw std::runtime_error("down");
        *stream = *arrow_open(&source);
    };
    const Data train = Data::stream(open, "label=y");
    Model model("n_estimators=1 learning_rate=1");
    model.fit(train);
    CHECK(model.predict(model.stream(open)).values == Doubles(x, x + 4));
    is_down = true;
    THROWS(model.fit(train), GB_ERROR_IO, "open");
    CHECK(source.unreleased == 0);
}

void judging(const Regression &r) {
    Model model("n_estimators=5 scoring=[mae, custom_loss]");
    Callbacks callbacks;
    Doubles seen;
    callbacks.metric = [](const MetricQuery &query) {
        double sum = 0;
        for (std::size_t i = 0; i < query.rows; i++) sum += std::abs(query.labels[i] - query.predicted[i]);
        return sum / double(query.rows);
    };
    callbacks.progress = [&](const Progress &progress) {
        CHECK(progress.n_scores == 2 && near(progress.scores[0], progress.scores[1]));
        seen.push_back(progress.scores[0]);
        return Flow::Continue;
    };
    model.fit(r.data, r.data, callbacks);
    CHECK(seen.size() == 5 && seen == model.get("validation_score:mae"));
    callbacks.metric = [](const MetricQuery &) -> double { throw Error(GB_ERROR_IO, "my own"); };
    THROWS(model.fit(r.data, r.data, callbacks), GB_ERROR_IO, "my own");

    const Strings usual = r.model.evaluate(r.data).metrics();
    CHECK(std::count(usual.begin(), usual.end(), "rmse") == 1);
    const Results results = r.model.cross_validate(r.data, "cv=2");
    CHECK(results.get("predictions").size() == rows && results.get("best_n_estimators")[0] == 20);
    CHECK(r.model.report(r.data).size() > r.model.to_bytes("html").size());
    const Doubles again = Model::from_bytes(r.model.to_bytes("lightgbm"), "lightgbm").predict(r.x, cols);
    CHECK(near(again[5], r.model.predict(r.x, cols)[5]));
    CHECK(r.model.to_bytes("onnx").find("TreeEnsemble") != std::string::npos);
}

}  // namespace

int main() try {
    one_stump_by_hand();
    types();
    table_with_text_and_gaps();
    times_and_ordered_levels();
    arrow_and_long_group_ids();
    files();
    streams();
    const Regression regression;
    for (auto test : {layouts_and_outputs_agree, errors_name_their_cause, copies_and_files,
                      exceptions_go_around_the_library, custom_loss_and_stopping, several_targets,
                      survival, cancelling_one_thread_leaves_the_other, metrics_and_search,
                      partial_dependence, judging})
        test(regression);
    return failures != 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
