// Tests of gboost::Scorer. They count allocations, and use the types of C++17.
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "check.hpp"

static std::size_t allocations = 0;

void *operator new(std::size_t size) {
    allocations++;
    if (void *memory = std::malloc(size + 1)) return memory;
    throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, std::size_t) noexcept { std::free(memory); }

namespace {

using namespace gboost;
using Clock = std::chrono::system_clock;
using Doubles = std::vector<double>;

enum class Roof : std::int8_t { Tile, Slate, Flat };

struct House {
    std::string city;
    std::string_view street;
    const char *agent = nullptr;
    char heating[4] = {};
    Roof roof = Roof::Tile;
    std::optional<std::int64_t> plot;
    int area = 0, day = 0;
    Clock::time_point sold;

    const std::string &town() const { return city; }
};

const std::vector<std::string> roofs = {"tile", "slate", "flat"};
const std::vector<Field<House>> fields = {
    {"sold", &House::sold},
    {"city", &House::town, "?"},
    {"street", &House::street},
    {"agent", &House::agent},
    {"heating", &House::heating},
    Field<House>("roof", &House::roof).levels(roofs),
    {"plot", &House::plot},
    {"area", &House::area, -1},
    Field<House>("day", &House::day).times(Unit::Days),
};

// Each feature moves the price, and so does each gap.
void agrees_with_a_table() {
    const std::size_t rows = 210;
    const std::string cities[] = {"Oslo", "Llanfairpwllgwyngyll, Anglesey", "?"};
    const std::string streets[] = {"High", "Mill", "Park", "Quay", ""};
    std::vector<House> houses(rows);
    std::vector<std::string> street, roof;
    std::vector<Clock::time_point> sold;
    Doubles price, plot, offset(rows, 0.5), out(rows);
    for (std::size_t i = 0; i < rows; i++) {
        House &h = houses[i];
        h.city = cities[i % 3], h.street = streets[i % 5], h.agent = i % 2 ? "Ada" : nullptr;
        std::memcpy(h.heating, i % 7 < 3 ? "wood" : "gas", 4);
        h.roof = Roof(i / 3 % 3), h.area = int(i % 11) - 1, h.day = int(i % 13);
        h.sold = Clock::time_point(std::chrono::hours(i % 17));
        if (i % 4) h.plot = i % 4;
        street.emplace_back(h.street), roof.push_back(roofs[i / 3 % 3]), sold.push_back(h.sold);
        plot.push_back(h.plot ? double(*h.plot) : NAN);
        price.push_back(double(i % 3 + i % 5 + i % 2 + (i % 7 < 3) + i / 3 % 3 + 3 * !h.plot +
                               (h.area < 0 ? 4u : 0u) + (h.day > 6) + (i % 17 > 8)));
    }
    Data data = Data::table(rows);
    data.add_strings("city", houses, &House::city, "?");
    data.add_strings("street", street);
    data.add_strings("agent", houses, &House::agent);
    data.add_fixed_text("heating", houses[0].heating, 4, sizeof(House));
    data.add_strings("roof", roof);
    data.add_numbers("plot", plot);
    data.add_numbers("area", {houses, &House::area, -1});
    data.add_times("day", {houses, &House::day}, Unit::Days);
    data.add_chrono("sold", sold);
    data.set("label", price);
    Model model("n_estimators=60 learning_rate=0.3");
    model.fit(data);
    for (double splits : model.get("split_counts")) CHECK(splits > 0);
    const Doubles expected = model.predict(data).values;
    const Scorer<House> scorer(model, fields);

    data.set("offset", offset);
    model.fit(data);
    const std::size_t before = allocations;
    scorer.predict_all(houses, out);
    CHECK(scorer.predict(houses[7]) == expected[7] && out == expected && allocations == before);
    Scorer<House>(model, fields).predict_all(houses, out, Output::Raw, offset);
    CHECK(out == model.predict(data, Output::Raw).values);

    houses[2].city = "K\xf6ln";
    THROWS(scorer.predict_all(houses, out), GB_ERROR_DATA, "record 2: column 'city'");
    THROWS(scorer.predict_all(houses, {out.data(), 1}), GB_ERROR_ARGUMENT, "out has 1 values");
    THROWS(scorer.predict(houses[0], out, Output::Raw, offset), GB_ERROR_ARGUMENT, "offset has");
    THROWS(Scorer<House>(model, {fields[0]}), GB_ERROR_DATA, "needs a column named 'city'");
    THROWS(Scorer<House>(Model(), fields), GB_ERROR_NOT_FITTED, "not fitted");
}

}  // namespace

int main() try {
    agrees_with_a_table();
    return failures != 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
