// Times one row of 8 text fields among 14, as codes and as a record, for records.py.
// Takes a model's parameters, and prints the thread's CPU seconds a row for each way.
#include <cmath>
#include <ctime>
#include <gboost.hpp>
#include <iostream>
#include <random>

namespace {

const size_t texts = 8, numbers = 6, cols = texts + numbers, rows = 10000, scored = 2000;

struct Plain {
    const char *text[texts];
    double number[numbers];
};

struct Request {
    std::string a, b, c, d, e, f, g, h;
    double i, j, k, l, m, n;
};

template <class Score> double seconds(Score score) {
    timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (size_t row = 0; row < scored; row++) score(row);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (double(end.tv_sec - start.tv_sec) + 1e-9 * double(end.tv_nsec - start.tv_nsec)) / scored;
}

}  // namespace

int main(int, char **argv) {
    // Levels of 3 to 22 letters, each with an effect of its own.
    const size_t counts[texts] = {2, 5, 7, 9, 16, 42, 100, 300};
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    std::vector<Plain> plain(rows);
    std::vector<std::vector<std::string>> levels(texts);
    std::vector<double> y(rows), codes(scored * cols);
    std::vector<gb_field> fields(cols);
    auto data = gboost::Data::table(rows);
    for (size_t col = 0; col < cols; col++) {
        const char *name = &"a\0b\0c\0d\0e\0f\0g\0h\0i\0j\0k\0l\0m\0n"[2 * col];
        fields[col].name = name, fields[col].offset = 8 * col;
        if (col >= texts) {
            for (size_t row = 0; row < rows; row++)
                y[row] += std::sin(2 * (plain[row].number[col - texts] = normal(random)));
            data.add_numbers(name, {&plain[0].number[col - texts], rows, sizeof(Plain)});
            continue;
        }
        std::vector<double> effects;
        std::vector<const char *> column;
        for (size_t level = 0; level < counts[col]; level++) {
            levels[col].emplace_back(3 + random() % 20, ' ');
            for (char &letter : levels[col].back()) letter = char('a' + random() % 26);
            effects.push_back(normal(random));
        }
        for (size_t row = 0; row < rows; row++) {
            const size_t level = random() % counts[col];
            column.push_back(plain[row].text[col] = levels[col][level].c_str());
            y[row] += effects[level];
        }
        data.add_strings(name, column);
        fields[col].dtype = GB_STRING;
    }
    data.set("label", y);
    gboost::Model model(argv[1]);
    model.fit(data);

    std::vector<Request> requests;
    for (size_t row = 0; row < scored; row++) {
        const auto &t = plain[row].text;
        const auto &x = plain[row].number;
        requests.push_back({t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], x[0], x[1], x[2], x[3], x[4], x[5]});
        for (size_t col = 0; col < cols; col++)
            codes[row * cols + col] = col < texts ? model.level_code(col, t[col]) : x[col - texts];
    }
    using R = Request;
    const gboost::Scorer<R> scorer(
        model, {{"a", &R::a}, {"b", &R::b}, {"c", &R::c}, {"d", &R::d}, {"e", &R::e}, {"f", &R::f}, {"g", &R::g},
                {"h", &R::h}, {"i", &R::i}, {"j", &R::j}, {"k", &R::k}, {"l", &R::l}, {"m", &R::m}, {"n", &R::n}});
    gb_record *record;
    if (gb_record_create(model.handle(), fields.data(), cols, sizeof(Plain), &record, nullptr)) return 1;

    std::vector<double> coded(scored), in_c(scored), in_cpp(scored);
    double best[] = {INFINITY, INFINITY, INFINITY};
    for (int run = 0; run < 40; run++) {
        best[0] = std::min(best[0], seconds([&](size_t row) {
            gb_predict(model.handle(), &codes[row * cols], 1, cols, &coded[row], 1, nullptr);
        }));
        best[1] = std::min(best[1], seconds([&](size_t row) {
            gb_predict_records(record, &plain[row], 1, nullptr, GB_OUTPUT_VALUE, &in_c[row], 1, nullptr);
        }));
        best[2] = std::min(best[2], seconds([&](size_t row) { in_cpp[row] = scorer.predict(requests[row]); }));
    }
    gb_record_free(record);
    std::cout << best[0] << ' ' << best[1] << ' ' << best[2] << '\n';
    return coded != in_c || coded != in_cpp;
}
