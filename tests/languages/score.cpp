// Scores rows.txt with model.gboost, from vectors, and prints the doubles' bytes.
#include <fstream>
#include <gboost.hpp>
#include <iostream>

int main() {
    std::vector<std::string> towns, roofs;
    std::vector<double> areas, rooms;
    std::ifstream file("rows.txt");
    for (std::string town, roof, area, count; file >> town >> roof >> area >> count;) {
        towns.push_back(town);
        roofs.push_back(roof);
        areas.push_back(std::stod(area));
        rooms.push_back(std::stod(count));
    }
    auto homes = gboost::Data::table(towns.size());
    homes.add_strings("town", towns, "NA");
    homes.add_strings("roof", roofs, "NA");
    homes.add_numbers("area", areas);
    homes.add_numbers("rooms", rooms);
    const auto model = gboost::Model::load("model.gboost");
    const auto values = model.predict(homes, gboost::Output::Probability).values;
    std::cout.write(reinterpret_cast<const char *>(values.data()),
                    static_cast<std::streamsize>(values.size() * sizeof(double)));
}
