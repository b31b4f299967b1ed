// gboost for C++: errors, views, results and callbacks. Include gboost.hpp. MIT licence.
#ifndef GBOOST_BASE_HPP
#define GBOOST_BASE_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gboost.h"

namespace gboost {

/// The library's version, such as "0.1.0".
inline const char *version() { return gb_version(); }

/// A failed call. The object it was made on is as it was.
class Error : public std::runtime_error {
public:
    Error(gb_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}
    /// One of the GB_ERROR_ constants.
    gb_status status() const noexcept { return status_; }

private:
    gb_status status_;
};

/// Consecutive values that someone else owns: a container, an array, or {pointer, size}.
template <class T> class Span {
    template <class C>
    using IfHolds = typename std::enable_if<
        std::is_convertible<decltype(std::declval<C &>().data()), T *>::value>::type;

public:
    Span() = default;
    // A template, so that {0, 1} is never a null pointer and a size.
    template <class U> Span(U *first, std::size_t size) : data_(first), size_(size) {}
    template <std::size_t N> Span(T (&array)[N]) : data_(array), size_(N) {}
    template <class C, class = IfHolds<C>>
    Span(C &&values) : data_(values.data()), size_(static_cast<std::size_t>(values.size())) {}
    /// For arguments only: the list ends with the statement.
    Span(const std::initializer_list<typename std::remove_const<T>::type> &values)
        : Span(values.begin(), values.size()) {}

    T *data() const noexcept { return data_; }
    std::size_t size() const noexcept { return size_; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }
    T &operator[](std::size_t index) const noexcept { return data_[index]; }

private:
    T *data_ = nullptr;
    std::size_t size_ = 0;
};

/// A row-major table of results.
struct Matrix {
    std::vector<double> values;
    std::size_t rows, cols;

    double operator()(std::size_t row, std::size_t col) const { return values[row * cols + col]; }
};

/// What to compute for each row. gboost.h gives the widths.
enum class Output : gb_output {
    Value = GB_OUTPUT_VALUE,
    Probability = GB_OUTPUT_PROBABILITY,
    Raw = GB_OUTPUT_RAW,
    Leaf = GB_OUTPUT_LEAF,
    Shap = GB_OUTPUT_SHAP,
    ShapInteraction = GB_OUTPUT_SHAP_INTERACTION,
    Survival = GB_OUTPUT_SURVIVAL
};

/// Stop keeps the work done so far. Cancel throws an Error of GB_ERROR_CANCELLED.
enum class Flow : gb_flow { Continue = GB_CONTINUE, Stop = GB_STOP, Cancel = GB_CANCEL };

using Progress = gb_progress;
using MetricQuery = gb_metric_query;

/// What a custom loss reads and fills in. `labels` is rows x targets, `loss` has an entry for each
/// row, and the others are rows x outputs. See gb_set_loss_multi.
struct LossQuery {
    Span<const double> labels, raw;
    Span<double> gradient, hessian, loss;
    std::size_t targets, outputs;
};

/// Callbacks for one call, which runs them on its own thread. Any may be empty. If one throws, the
/// call is cancelled and then throws that same exception.
struct Callbacks {
    /// Called after each stage of a fit.
    std::function<Flow(const Progress &)> progress;
    /// Polled about every 10 ms. True cancels.
    std::function<bool()> cancel;
    /// The loss of "loss=custom".
    std::function<void(const LossQuery &)> loss;
    /// Told how many scores of a search are done.
    std::function<Flow(std::size_t done, std::size_t total)> scored;
    /// The metric "custom_score" or "custom_loss" of `scoring`. See gb_set_metric.
    std::function<double(const MetricQuery &)> metric;
};

namespace detail {

/// Makes a fallible C call, adding its last argument.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    gb_error error;
    const gb_status status = function(arguments..., &error);
    if (status != GB_OK) throw Error(status, error.message);
}

struct Free {
    void operator()(gb_model *handle) const noexcept { gb_free(handle); }
    void operator()(gb_data *handle) const noexcept { gb_data_free(handle); }
    void operator()(gb_buffer *handle) const noexcept { gb_buffer_free(handle); }
    void operator()(gb_record *handle) const noexcept { gb_record_free(handle); }
    void operator()(gb_results *handle) const noexcept { gb_results_free(handle); }
    void operator()(gb_evaluation *handle) const noexcept { gb_evaluation_free(handle); }
};

template <class T> using Owned = std::unique_ptr<T, Free>;

/// Calls a C constructor.
template <class T, class Function, class... Arguments>
Owned<T> make(Function function, Arguments... arguments) {
    T *handle = nullptr;
    call(function, arguments..., &handle);
    return Owned<T>(handle);
}

/// Makes a call in the manner of gb_get twice: for the length, then for the numbers.
template <class Function, class... Arguments>
std::vector<double> numbers(Function function, Arguments... arguments) {
    std::size_t size = 0;
    call(function, arguments..., nullptr, std::size_t(0), &size);
    std::vector<double> values(size);
    call(function, arguments..., values.data(), values.size(), &size);
    return values;
}

inline std::string bytes_of(const Owned<gb_buffer> &buffer) {
    return {reinterpret_cast<const char *>(gb_buffer_data(buffer.get())),
            gb_buffer_len(buffer.get())};
}

template <class Function, class... Arguments>
std::string bytes(Function function, Arguments... arguments) {
    return bytes_of(make<gb_buffer>(function, arguments...));
}

/// Parts strings that each end in NUL.
inline std::vector<std::string> split(const std::string &list) {
    std::vector<std::string> items;
    for (std::size_t at = 0; at < list.size(); at += items.back().size() + 1)
        items.emplace_back(list.c_str() + at);
    return items;
}

inline const char *text(const char *string) { return string; }

inline const char *text(const std::string &string) {
    if (string.find('\0') == std::string::npos) return string.c_str();
    throw Error(GB_ERROR_ARGUMENT, std::string("a NUL byte follows \"") + string.c_str() + '"');
}

inline const char *optional_text(const std::string &string) {
    return string.empty() ? nullptr : text(string);
}

template <class Strings> std::vector<const char *> texts(const Strings &strings) {
    std::vector<const char *> pointers;
    for (const auto &string : strings) pointers.push_back(text(string));
    return pointers;
}

inline void expect_size(const std::string &what, std::size_t size, std::size_t expected) {
    if (size == expected) return;
    throw Error(GB_ERROR_ARGUMENT, what + " has " + std::to_string(size) + " values, not " +
                                       std::to_string(expected));
}

inline std::size_t product(std::size_t a, std::size_t b) {
    if (b == 0 || a <= PTRDIFF_MAX / sizeof(double) / b) return a * b;
    throw Error(GB_ERROR_ARGUMENT,
                std::to_string(a) + " x " + std::to_string(b) + " values overflow memory");
}

/// The number of whole rows in `size` values.
inline std::size_t rows_of(const char *what, std::size_t size, std::size_t cols) {
    if (cols != 0 && size % cols == 0) return size / cols;
    throw Error(GB_ERROR_ARGUMENT, what + (" has " + std::to_string(size)) +
                                       " values, which are not rows of " + std::to_string(cols));
}

inline Matrix zeros(std::size_t rows, std::size_t cols) {
    return {std::vector<double>(product(rows, cols)), rows, cols};
}

template <class T> constexpr gb_dtype dtype() {
    static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8 &&
                      (std::is_integral<T>::value || sizeof(T) >= 4),
                  "gboost reads float, double and integers of up to 64 bits");
    return std::is_floating_point<T>::value ? (sizeof(T) == 4 ? GB_F32 : GB_F64)
           : sizeof(T) == 1                 ? (std::is_signed<T>::value ? GB_I8 : GB_U8)
           : sizeof(T) == 2                 ? (std::is_signed<T>::value ? GB_I16 : GB_U16)
           : sizeof(T) == 4                 ? (std::is_signed<T>::value ? GB_I32 : GB_U32)
                                            : (std::is_signed<T>::value ? GB_I64 : GB_U64);
}

/// The type of a contiguous container's elements.
template <class C> using Element = typename std::decay<decltype(*std::declval<C &>().data())>::type;

/// Installs callbacks on a model for one call, and carries their exceptions around the C frames.
class Hooks {
public:
    // The C setters fail only for a NULL model, which the call itself then reports.
    Hooks(gb_model *model, const Callbacks &callbacks) : model_(model), callbacks_(callbacks) {
        if (callbacks_.progress) gb_set_progress(model_, progress, this, nullptr);
        if (callbacks_.cancel) gb_set_cancel(model_, cancel, this, nullptr);
        if (callbacks_.loss) gb_set_loss_multi(model_, loss, this, nullptr);
        if (callbacks_.metric) gb_set_metric(model_, metric, this, nullptr);
    }
    ~Hooks() {
        if (callbacks_.progress) gb_set_progress(model_, nullptr, nullptr, nullptr);
        if (callbacks_.cancel) gb_set_cancel(model_, nullptr, nullptr, nullptr);
        if (callbacks_.loss) gb_set_loss_multi(model_, nullptr, nullptr, nullptr);
        if (callbacks_.metric) gb_set_metric(model_, nullptr, nullptr, nullptr);
    }
    Hooks(const Hooks &) = delete;
    Hooks &operator=(const Hooks &) = delete;

    template <class Function, class... Arguments>
    void run(Function function, Arguments... arguments) {
        try {
            call(function, model_, arguments...);
        } catch (const Error &) {
            if (!thrown_) throw;
        }
        if (thrown_) std::rethrow_exception(thrown_);
    }

    static gb_flow scored(std::size_t done, std::size_t total, void *user) noexcept {
        return guarded(user, [=](const Callbacks &callbacks) {
            return callbacks.scored ? callbacks.scored(done, total) : Flow::Continue;
        });
    }

private:
    template <class Body> static gb_flow guarded(void *user, Body body) noexcept {
        Hooks &self = *static_cast<Hooks *>(user);
        try {
            if (!self.thrown_) return static_cast<gb_flow>(body(self.callbacks_));
        } catch (...) {
            self.thrown_ = std::current_exception();
        }
        return GB_CANCEL;
    }

    static gb_flow progress(const gb_progress *state, void *user) noexcept {
        return guarded(user, [=](const Callbacks &callbacks) { return callbacks.progress(*state); });
    }

    static std::int32_t cancel(void *user) noexcept {
        return guarded(user, [](const Callbacks &callbacks) {
            return callbacks.cancel() ? Flow::Cancel : Flow::Continue;
        });
    }

    static std::int32_t loss(const double *labels, const double *raw, std::size_t rows,
                             std::size_t targets, std::size_t outputs, double *gradient,
                             double *hessian, double *losses, void *user) noexcept {
        return guarded(user, [=](const Callbacks &callbacks) {
            const std::size_t scores = rows * outputs;
            callbacks.loss({{labels, rows * targets}, {raw, scores}, {gradient, scores},
                            {hessian, scores}, {losses, rows}, targets, outputs});
            return Flow::Continue;
        });
    }

    static std::int32_t metric(const MetricQuery *query, double *score, void *user) noexcept {
        return guarded(user, [=](const Callbacks &callbacks) {
            *score = callbacks.metric(*query);
            return Flow::Continue;
        });
    }

    gb_model *model_;
    const Callbacks &callbacks_;
    std::exception_ptr thrown_;
};

}  // namespace detail
}  // namespace gboost

#endif
