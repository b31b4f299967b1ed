// gboost for C++: data sets. Include gboost.hpp. MIT licence.
#ifndef GBOOST_DATA_HPP
#define GBOOST_DATA_HPP

#include <algorithm>
#include <chrono>
#include <cstring>

#include "gboost_base.hpp"

namespace gboost {

/// Borrowed numbers of any type: a container, an array, or {pointer, size}. A temporary container
/// does not compile, since it would be gone before its numbers are read.
class Numbers {
public:
    template <class T>
    Numbers(const T *first, std::size_t size)
        : first_(first), size_(size), dtype_(detail::dtype<T>()), stride_(sizeof(T)) {}
    template <class T, std::size_t N> Numbers(const T (&array)[N]) : Numbers(array, N) {}
    template <class C, class = detail::Element<C>>
    Numbers(const C &values) : Numbers(values.data(), static_cast<std::size_t>(values.size())) {}
    template <class C, class = detail::Element<C>> Numbers(const C &&) = delete;

private:
    friend class Column;
    friend class Data;
    const void *first_;
    std::size_t size_;
    gb_dtype dtype_;
    std::ptrdiff_t stride_;
};

/// The borrowed numbers of a table's column, and perhaps a value that means missing:
/// `ages`, `{ages, -1}`, `{people, &Person::age}` or `{people, &Person::age, -1}`.
class Column {
public:
    template <class C, class = detail::Element<C>> Column(C &values) : numbers_(values) {}
    template <class T, std::size_t N> Column(const T (&array)[N]) : numbers_(array) {}
    template <class C> Column(C &values, detail::Element<C> missing) : numbers_(values) {
        set_missing(missing);
    }
    template <class C, class T, class Record, class = detail::Element<C>>
    Column(C &records, T Record::*member)
        : Column(records.size() == 0 ? nullptr : &(records.data()->*member),
                 static_cast<std::size_t>(records.size()), sizeof(detail::Element<C>)) {}
    template <class C, class T, class Record, class = detail::Element<C>>
    Column(C &records, T Record::*member, typename std::decay<T>::type missing)
        : Column(records, member) {
        set_missing(missing);
    }
    /// `size` values that lie `stride` bytes apart.
    template <class T>
    Column(const T *first, std::size_t size, std::ptrdiff_t stride = sizeof(T))
        : numbers_(first, size) {
        numbers_.stride_ = stride;
    }

private:
    friend class Data;
    template <class T> void set_missing(T value) {
        std::memcpy(&missing_, &value, sizeof value);
        has_missing_ = true;
    }
    const void *missing() const { return has_missing_ ? &missing_ : nullptr; }

    Numbers numbers_;
    std::uint64_t missing_ = 0;
    bool has_missing_ = false;
};

/// Whether a matrix is stored, or compressed, row by row or column by column.
enum class Layout : gb_layout { RowMajor = GB_CSR, ColumnMajor = GB_CSC };

/// What the numbers of a column of times count.
enum class Unit : gb_dtype {
    Nanoseconds = GB_NANOSECONDS,
    Microseconds = GB_MICROSECONDS,
    Milliseconds = GB_MILLISECONDS,
    Seconds = GB_SECONDS,
    Minutes = GB_MINUTES,
    Hours = GB_HOURS,
    Days = GB_DAYS,
    Weeks = GB_WEEKS
};

namespace detail {

constexpr gb_dtype unit(std::nano) { return GB_NANOSECONDS; }
constexpr gb_dtype unit(std::micro) { return GB_MICROSECONDS; }
constexpr gb_dtype unit(std::milli) { return GB_MILLISECONDS; }
constexpr gb_dtype unit(std::ratio<1>) { return GB_SECONDS; }
constexpr gb_dtype unit(std::ratio<60>) { return GB_MINUTES; }
constexpr gb_dtype unit(std::ratio<3600>) { return GB_HOURS; }
constexpr gb_dtype unit(std::ratio<86400>) { return GB_DAYS; }
constexpr gb_dtype unit(std::ratio<604800>) { return GB_WEEKS; }

/// The type and unit of the one number that a duration or a time point holds.
template <class T> constexpr gb_dtype count_dtype() {
    static_assert(sizeof(T) == sizeof(typename T::rep), "a time must hold only its count");
    return dtype<typename T::rep>() | unit(typename T::period());
}
template <class Rep, class Period> gb_dtype time_dtype(const std::chrono::duration<Rep, Period> *) {
    return GB_DURATION | count_dtype<std::chrono::duration<Rep, Period>>();
}
template <class Duration>
gb_dtype time_dtype(const std::chrono::time_point<std::chrono::system_clock, Duration> *) {
    return GB_TIME | count_dtype<std::chrono::time_point<std::chrono::system_clock, Duration>>();
}

}  // namespace detail

/// Fills in a new stream that starts at the first row. If it throws, the call that needed the rows
/// fails with an Error.
using OpenStream = std::function<void(ArrowArrayStream *)>;

/// Features, with labels, weights and names. It borrows numeric features, which must stay alive
/// and unchanged while it does, and copies everything else. NaN is missing.
class Data {
public:
    static Data dense(const Numbers &x, std::size_t rows, std::size_t cols,
                      Layout layout = Layout::RowMajor) {
        detail::expect_size("x", x.size_, detail::product(rows, cols));
        const bool by_row = layout == Layout::RowMajor;
        const std::ptrdiff_t line = x.stride_ * static_cast<std::ptrdiff_t>(by_row ? cols : rows);
        return Data(detail::make<gb_data>(gb_data_dense, x.first_, x.dtype_, rows, cols,
                                          by_row ? line : x.stride_, by_row ? x.stride_ : line),
                    rows);
    }

    /// Element (i, j) lies i * row_stride + j * col_stride bytes from `first`.
    template <class T>
    static Data strided(const T *first, std::size_t rows, std::size_t cols,
                        std::ptrdiff_t row_stride, std::ptrdiff_t col_stride) {
        return Data(detail::make<gb_data>(gb_data_dense, first, detail::dtype<T>(), rows, cols,
                                          row_stride, col_stride),
                    rows);
    }

    /// CSR or CSC, with 32- or 64-bit indices. Absent entries are 0.
    static Data sparse(const Numbers &offsets, const Numbers &indices, const Numbers &values,
                       std::size_t rows, std::size_t cols, Layout layout = Layout::RowMajor) {
        const std::size_t lines = layout == Layout::RowMajor ? rows : cols;
        detail::expect_size("offsets", offsets.size_, lines + 1);
        detail::expect_size("indices", indices.size_, values.size_);
        if (offsets.dtype_ != indices.dtype_)
            throw Error(GB_ERROR_ARGUMENT, "offsets and indices must be of the same type");
        return Data(detail::make<gb_data>(gb_data_sparse, static_cast<gb_layout>(layout),
                                          offsets.first_, indices.first_, indices.dtype_,
                                          values.first_, values.dtype_, rows, cols, values.size_),
                    rows);
    }

    /// A table for the add_ calls to fill. Name every column, or give "" for all.
    static Data table(std::size_t rows) {
        return Data(detail::make<gb_data>(gb_data_table, rows), rows);
    }

    /// A table from a stream of Arrow record batches, which is read to its end and released.
    static Data arrow(ArrowArrayStream *stream) {
        return Data(detail::make<gb_data>(gb_data_arrow, stream));
    }

    /// A table from delimited text, with options such as "label=price". See gb_data_read. To score
    /// a file, use Model::read.
    static Data read(const std::string &path, const std::string &options = "") {
        return Data(
            detail::make<gb_data>(gb_data_read, detail::text(path), detail::text(options), nullptr));
    }

    /// Arrow batches that need not fit in memory, and are read again for each pass. See
    /// gb_data_stream. To score them, use Model::stream.
    static Data stream(OpenStream open, const std::string &options = "") {
        return from_stream(std::move(open), options, nullptr);
    }

    void add_numbers(const std::string &name, const Column &column) { add_as(0, name, column); }

    /// Points in time, counted from 1970 UTC.
    void add_times(const std::string &name, const Column &column, Unit unit) {
        add_as(GB_TIME | static_cast<gb_dtype>(unit), name, column);
    }

    /// Lengths of time.
    void add_durations(const std::string &name, const Column &column, Unit unit) {
        add_as(GB_DURATION | static_cast<gb_dtype>(unit), name, column);
    }

    /// Borrows a container of std::chrono durations, or of time points of the system clock, whose
    /// period is that of a Unit.
    template <class C, class T = detail::Element<C>>
    void add_chrono(const std::string &name, C &values) {
        add(gb_data_add_numbers, name, static_cast<std::size_t>(values.size()), values.data(),
            detail::time_dtype(values.data()), std::ptrdiff_t(sizeof(T)), nullptr);
    }
    template <class C> void add_chrono(const std::string &name, const C &&) = delete;

    /// A categorical column in which first_code + i stands for levels[i].
    void add_coded(const std::string &name, const Column &column,
                   const std::vector<std::string> &levels, std::int32_t first_code = 0) {
        add_levels(0, name, column, levels, first_code);
    }

    /// The same for levels in rising order, which trees split as they do numbers.
    void add_ordered(const std::string &name, const Column &column,
                     const std::vector<std::string> &levels, std::int32_t first_code = 0) {
        add_levels(GB_ORDERED, name, column, levels, first_code);
    }

    /// A categorical column from any range of std::string or const char *. Blank strings are
    /// missing, and so is the text `missing`.
    template <class Strings = std::vector<std::string>>
    void add_strings(const std::string &name, const Strings &values,
                     const std::string &missing = "") {
        const std::vector<const char *> pointers = detail::texts(values);
        add(gb_data_add_strings, name, pointers.size(), pointers.data(),
            std::ptrdiff_t(sizeof(const char *)), detail::optional_text(missing));
    }

    /// The same for a member of each record.
    template <class Records, class T, class Record>
    void add_strings(const std::string &name, const Records &records, T Record::*member,
                     const std::string &missing = "") {
        static_assert(!std::is_array<T>::value, "use add_fixed_text for an array of char");
        std::vector<const char *> pointers;
        for (const Record &record : records) pointers.push_back(detail::text(record.*member));
        add_strings(name, pointers, missing);
    }

    /// The same for fields of `width` bytes, `stride` bytes apart, padded with blanks or NULs.
    void add_fixed_text(const std::string &name, const char *first, std::size_t width,
                        std::ptrdiff_t stride, const std::string &missing = "") {
        add(gb_data_add_fixed_text, name, rows_, first, width, stride,
            detail::optional_text(missing));
    }

    /// `field` is "label", "labels" (rows x targets), "event", "weight", "offset" or "group".
    void set(const std::string &field, Span<const double> values) {
        detail::call(gb_data_set, handle(), detail::text(field), values.data(), values.size());
    }

    /// Copies in the field "group" from ids of any type. 64-bit integers stay distinct.
    void set_groups(const Numbers &ids) {
        detail::call(gb_data_set_groups, handle(), ids.first_, ids.dtype_, ids.size_);
    }

    /// `field` is "feature_names" or "class_names".
    void set_names(const std::string &field, const std::vector<std::string> &names) {
        detail::call(gb_data_set_names, handle(), detail::text(field), detail::texts(names).data(),
                     names.size());
    }

    /// For each row, the split that tests it, or a negative number. See gb_split for the options.
    std::vector<std::int32_t> split(const std::string &options = "") const {
        std::vector<std::int32_t> folds(rows_);
        detail::call(gb_split, handle(), detail::text(options), folds.data(), folds.size());
        return folds;
    }

    /// The training and the test rows of one split. They borrow what this borrows.
    std::pair<Data, Data> fold(Span<const std::int32_t> folds, std::int32_t which = 0) const {
        gb_data *train = nullptr, *test = nullptr;
        detail::call(gb_data_fold, handle(), folds.data(), folds.size(), which, &train, &test);
        return {Data(detail::Owned<gb_data>(train), open_), Data(detail::Owned<gb_data>(test), open_)};
    }

    std::size_t rows() const noexcept { return rows_; }
    std::size_t cols() const {
        std::size_t count = 0;
        detail::call(gb_data_shape, handle(), nullptr, &count);
        return count;
    }
    gb_data *handle() noexcept { return handle_.get(); }
    const gb_data *handle() const noexcept { return handle_.get(); }

private:
    Data(detail::Owned<gb_data> owned, std::size_t size) : handle_(std::move(owned)), rows_(size) {}
    friend class Model;
    explicit Data(detail::Owned<gb_data> owned, std::shared_ptr<OpenStream> open = {})
        : open_(std::move(open)), handle_(std::move(owned)), rows_(0) {
        gb_data_shape(handle(), &rows_, nullptr, nullptr);
    }

    static std::int32_t reopen(ArrowArrayStream *stream, void *open) noexcept try {
        (*static_cast<OpenStream *>(open))(stream);
        return 0;
    } catch (...) {
        return 1;
    }

    static Data from_stream(OpenStream open, const std::string &options, const gb_model *model) {
        const auto kept = std::make_shared<OpenStream>(std::move(open));
        return Data(detail::make<gb_data>(gb_data_stream, reopen, kept.get(), detail::text(options), model),
                    kept);
    }

    template <class Function, class... Arguments>
    void add(Function function, const std::string &name, std::size_t size, Arguments... arguments) {
        detail::expect_size("column \"" + name + '"', size, rows_);
        detail::call(function, handle(), detail::optional_text(name), arguments...);
    }

    void add_as(gb_dtype meaning, const std::string &name, const Column &column) {
        const Numbers &values = column.numbers_;
        add(gb_data_add_numbers, name, values.size_, values.first_, values.dtype_ | meaning,
            values.stride_, column.missing());
    }

    void add_levels(gb_dtype meaning, const std::string &name, const Column &column,
                    const std::vector<std::string> &levels, std::int32_t first_code) {
        const Numbers &codes = column.numbers_;
        add(gb_data_add_coded, name, codes.size_, codes.first_, codes.dtype_ | meaning,
            codes.stride_, column.missing(), detail::texts(levels).data(), levels.size(), first_code);
    }

    std::shared_ptr<OpenStream> open_;
    detail::Owned<gb_data> handle_;
    std::size_t rows_;
};

}  // namespace gboost

#endif
