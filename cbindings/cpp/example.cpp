// Prices flats from records with text and gaps, then scores one flat with a reloaded model.
#include <cmath>
#include <gboost.hpp>
#include <iostream>
#include <random>

namespace {

struct Flat {
    float area;
    int floor;
    std::string district;
};

const int unknown_floor = -1;

// A made-up market in which the price is the area times the district's rate.
void make_market(std::vector<Flat> &flats, std::vector<double> &prices) {
    const char *const districts[] = {"centre", "harbour", "suburb"};
    const double rates[] = {6, 4, 2};
    std::mt19937 random(1);
    for (int i = 0; i < 1000; i++) {
        const auto area = static_cast<float>(30 + random() % 90);
        const auto district = random() % 3;
        flats.push_back({area, i % 10 == 0 ? unknown_floor : i % 7, districts[district]});
        prices.push_back(area * rates[district] + static_cast<double>(random() % 11) - 5);
    }
}

bool run() {
    std::vector<Flat> flats;
    std::vector<double> prices;
    make_market(flats, prices);

    auto data = gboost::Data::table(flats.size());
    data.add_numbers("area", {flats, &Flat::area});
    data.add_numbers("floor", {flats, &Flat::floor, unknown_floor});
    data.add_strings("district", flats, &Flat::district);
    data.set("label", prices);
    const auto sides = data.fold(data.split("test_size=0.25"));

    gboost::Callbacks callbacks;
    callbacks.progress = [](const gboost::Progress &progress) {
        if (progress.stage % 50 == 0)
            std::cout << "stage " << progress.stage << ": " << progress.validation_loss << '\n';
        return gboost::Flow::Continue;
    };
    gboost::Model model("n_estimators=200");
    model.fit(sides.first, sides.second, callbacks);
    std::cout << "test R2: " << model.score(sides.second) << '\n';
    model.save("flats.gboost");

    const auto loaded = gboost::Model::load("flats.gboost");
    const double price = loaded.predict_row({75, 2, loaded.level_code(2, "harbour")});
    std::cout << "75 square metres by the harbour: " << price << '\n';
    return std::abs(price - 75 * 4) < 20;
}

}  // namespace

int main() {
    try {
        return run() ? 0 : 1;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
