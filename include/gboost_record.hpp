// gboost for C++: the fields of a record. Include gboost.hpp. MIT licence.
#ifndef GBOOST_RECORD_HPP
#define GBOOST_RECORD_HPP

#include "gboost_data.hpp"

namespace gboost {

template <class Record> class Scorer;

namespace detail {

/// One field as C reads it. The standard library's own layouts are not fixed.
struct Cell {
    std::uint64_t value;
    std::size_t length;
    bool is_present;

    template <class T> void set(const T &bits, std::size_t size = 0) {
        std::memcpy(&value, &bits, sizeof bits);
        length = size;
        is_present = true;
    }
};

/// How a type is put in a cell, and the type of a value that may stand for a missing one.
template <class T, class = void> struct Codec {
    using Mark = T;
    static gb_dtype type() { return dtype<T>(); }
    static void put(T value, Cell &cell) { cell.set(value); }
};

template <class T> struct Codec<T, typename std::enable_if<std::is_enum<T>::value>::type> {
    using Mark = T;
    static gb_dtype type() { return dtype<typename std::underlying_type<T>::type>(); }
    static void put(T value, Cell &cell) { cell.set(value); }
};

/// std::chrono durations and time points.
template <class T> struct Codec<T, decltype(void(sizeof(typename T::period)))> {
    using Mark = T;
    static gb_dtype type() { return time_dtype(static_cast<const T *>(nullptr)); }
    static void put(T value, Cell &cell) { cell.set(value); }
};

template <> struct Codec<const char *> {
    using Mark = std::string;
    static gb_dtype type() { return GB_STRING; }
    static void put(const char *value, Cell &cell) { cell.set(value); }
};
template <> struct Codec<char *> : Codec<const char *> {};

template <std::size_t N> struct Codec<char[N]> {
    using Mark = std::string;
    static gb_dtype type() { return GB_STRING_VIEW; }
    static void put(const char *value, Cell &cell) {
        cell.set(value, static_cast<std::size_t>(std::find(value, value + N, '\0') - value));
    }
};

/// std::string and std::string_view.
template <class T> struct Codec<T, decltype(void(sizeof(typename T::traits_type)))> {
    static_assert(sizeof(typename T::value_type) == 1, "text must be UTF-8");
    using Mark = std::string;
    static gb_dtype type() { return GB_STRING_VIEW; }
    static void put(const T &value, Cell &cell) { cell.set(value.data(), value.size()); }
};

/// std::optional, and whatever is like it.
template <class T>
struct Codec<T, decltype(void(std::declval<const T &>().has_value()))>
    : Codec<typename T::value_type> {
    static void put(const T &value, Cell &cell) {
        cell.is_present = false;
        if (value.has_value()) Codec<typename T::value_type>::put(*value, cell);
    }
};

template <class Record, class Member>
using Got = decltype(std::mem_fn(std::declval<Member>())(std::declval<const Record &>()));

template <class T>
using CodecOf = Codec<typename std::remove_cv<typename std::remove_reference<T>::type>::type>;

}  // namespace detail

/// A feature's name with the data member, or the getter, that holds it: a number, an enum, text, a
/// std::chrono time, or a std::optional of those.
template <class Record> class Field {
public:
    template <class Member>
    Field(std::string name, Member member)
        : name_(std::move(name)), dtype_(detail::CodecOf<detail::Got<Record, Member>>::type()) {
        using Got = detail::Got<Record, Member>;
        static_assert(std::is_reference<Got>::value || std::is_trivially_destructible<Got>::value,
                      "a getter must return text as a reference or a view, which outlives the call");
        put_ = [member](const Record &record, detail::Cell &cell) {
            detail::CodecOf<Got>::put(std::mem_fn(member)(record), cell);
        };
    }
    /// With a value that means missing.
    template <class Member>
    Field(std::string name, Member member,
          const typename detail::CodecOf<detail::Got<Record, Member>>::Mark &missing)
        : Field(std::move(name), member) {
        mark(missing);
    }

    /// Makes a number or an enum stand for text: i is names[i].
    Field &levels(std::vector<std::string> names) {
        levels_ = std::move(names);
        return *this;
    }
    /// Makes numbers points in time, counted from 1970 UTC.
    Field &times(Unit unit) {
        dtype_ |= GB_TIME | static_cast<gb_dtype>(unit);
        return *this;
    }
    /// Makes numbers lengths of time.
    Field &durations(Unit unit) {
        dtype_ |= GB_DURATION | static_cast<gb_dtype>(unit);
        return *this;
    }

private:
    friend class Scorer<Record>;
    void mark(const std::string &text) { missing_ = detail::text(text); }
    template <class T> void mark(const T &value) {
        missing_.assign(reinterpret_cast<const char *>(&value), sizeof value);
    }

    std::string name_;
    gb_dtype dtype_;
    std::function<void(const Record &, detail::Cell &)> put_;
    /// Text or the bytes of a number, or empty.
    std::string missing_;
    std::vector<std::string> levels_;
};

}  // namespace gboost

#endif
