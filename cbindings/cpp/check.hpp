// What the C++ tests share. A failed check prints its line and is counted.
#pragma once

#include <gboost.hpp>
#include <iostream>

#define CHECK(condition) check(condition, __LINE__, #condition)
#define THROWS(expression, status, cause) \
    check(throws([&] { expression; }, status, cause), __LINE__, #expression)

namespace {

int failures = 0;

void check(bool holds, int line, const char *condition) {
    if (holds) return;
    std::cerr << "line " << line << ": " << condition << '\n';
    failures++;
}

bool throws(const std::function<void()> &body, gb_status status, const char *cause) {
    try {
        body();
    } catch (const gboost::Error &error) {
        if (error.status() == status && std::strstr(error.what(), cause)) return true;
        std::cerr << error.status() << ": " << error.what() << '\n';
    }
    return false;
}

}  // namespace
