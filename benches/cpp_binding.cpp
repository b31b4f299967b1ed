// Times calls through gboost.hpp and through C in turn, for cpp_go.py, which has the protocol.
#include <chrono>
#include <cmath>
#include <fstream>
#include <gboost.hpp>
#include <iostream>

#include "c_calls.h"

namespace {

std::vector<double> read(const std::string &path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::vector<double> values(static_cast<size_t>(file.tellg()) / sizeof(double));
    file.seekg(0).read(reinterpret_cast<char *>(values.data()), values.size() * sizeof(double));
    return values;
}

double seconds(const std::function<void()> &call) {
    const auto started = std::chrono::steady_clock::now();
    call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

}  // namespace

int main(int, char **argv) {
    const std::string folder = argv[1], params = argv[2];
    const std::vector<double> x = read(folder + "/x"), y = read(folder + "/y");
    const size_t cols = x.size() / y.size();
    auto model = gboost::Model::load(folder + "/model");
    model.set_params(params);

    std::string name;
    size_t rows, calls, runs;
    while (std::cin >> name >> rows >> calls >> runs) {
        const auto in_c = [&] {
            if (name == "fit") c_fit(params.c_str(), x.data(), rows, cols, y.data(), calls);
            if (name == "predict") c_predict(model.handle(), x.data(), rows, cols, calls);
            if (name == "row") c_rows(model.handle(), x.data(), rows, cols, calls);
        };
        const auto fit = [&] {
            for (size_t i = 0; i < calls; i++)
                gboost::Model(params).fit({x.data(), rows * cols}, cols, {y.data(), rows});
        };
        const auto predict = [&] {
            for (size_t i = 0; i < calls; i++) model.predict({x.data(), rows * cols}, cols);
        };
        const auto row = [&] {
            for (size_t i = 0, at = 0; i < calls; i++, at = at + 1 == rows ? 0 : at + 1)
                model.predict_row({&x[at * cols], cols});
        };
        using Call = std::function<void()>;
        const Call bound = name == "fit" ? Call(fit) : name == "row" ? Call(row) : Call(predict);
        double c = INFINITY, ours = INFINITY;
        while (runs--) c = std::min(c, seconds(in_c)), ours = std::min(ours, seconds(bound));
        std::cout << c / calls << ' ' << ours / calls << '\n';
    }
}
