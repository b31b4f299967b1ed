// gboost for C++11 and later: gradient-boosted decision trees. MIT licence.
//
// Objects free themselves, and failures throw gboost::Error. Const methods may run from many
// threads at once. gboost.h documents the names and options that calls take.
#ifndef GBOOST_HPP
#define GBOOST_HPP

#include "gboost_base.hpp"
#include "gboost_data.hpp"
#include "gboost_record.hpp"

namespace gboost {

/// Labels with their predictions, ready for any metric.
class Evaluation {
public:
    /// For predictions from anywhere, with a row for each label. See gb_evaluate_arrays.
    Evaluation(Span<const double> labels, Span<const double> predicted,
               Span<const double> weights = {}, Span<const double> groups = {},
               Span<const double> classes = {})
        : handle_(detail::make<gb_evaluation>(
              gb_evaluate_arrays, labels.data(), predicted.data(), labels.size(),
              detail::rows_of("predicted", predicted.size(), labels.size()),
              per_row("weights", weights, labels.size()), per_row("groups", groups, labels.size()),
              classes.data(), classes.size())) {}

    /// The same for several targets: both tables are rows x targets. See gb_evaluate_targets.
    static Evaluation of_targets(Span<const double> labels, Span<const double> predicted,
                                 std::size_t targets, Span<const double> weights = {}) {
        const std::size_t rows = detail::rows_of("labels", labels.size(), targets);
        detail::expect_size("predicted", predicted.size(), labels.size());
        return Evaluation(detail::make<gb_evaluation>(gb_evaluate_targets, labels.data(),
                                                      predicted.data(), rows, targets,
                                                      per_row("weights", weights, rows)));
    }

    /// A metric such as "rmse" or "roc_auc".
    double metric(const std::string &name) const {
        const std::vector<double> values = get(name);
        detail::expect_size(name, values.size(), 1);
        return values[0];
    }
    /// "classes", "confusion_matrix", "roc_curve" or "precision_recall_curve".
    std::vector<double> get(const std::string &name) const {
        return detail::numbers(gb_evaluation_get, handle_.get(), detail::text(name));
    }
    /// The names of the usual metrics for these rows, after those of the model's `scoring`.
    std::vector<std::string> metrics() const {
        return detail::split(detail::bytes(gb_evaluation_metrics, handle_.get()));
    }
    /// Precision, recall, F1 and support by class.
    std::string report() const { return detail::bytes(gb_evaluation_report, handle_.get()); }

private:
    friend class Model;
    explicit Evaluation(detail::Owned<gb_evaluation> owned) : handle_(std::move(owned)) {}

    static const double *per_row(const char *name, Span<const double> values, std::size_t rows) {
        if (values.size() == 0) return nullptr;
        detail::expect_size(name, values.size(), rows);
        return values.data();
    }

    detail::Owned<gb_evaluation> handle_;
};

/// The scores of a search or a cross-validation.
class Results {
public:
    /// Numbers such as "mean_test_score", "predictions" or "best_n_estimators". See gb_results_get.
    std::vector<double> get(const std::string &name) const {
        return detail::numbers(gb_results_get, handle_.get(), detail::text(name));
    }
    /// A candidate's "params" or "error"; or "best_params", "metric" or "table".
    std::string text(const std::string &name, std::size_t candidate = 0) const {
        return detail::bytes(gb_results_text, handle_.get(), detail::text(name), candidate);
    }
    double best_score() const { return get("best_score")[0]; }

private:
    friend class Model;
    explicit Results(detail::Owned<gb_results> owned) : handle_(std::move(owned)) {}
    detail::Owned<gb_results> handle_;
};

/// Parameters and, once fitted, trees. A copy is independent and cheap: the trees are shared.
/// Wherever a method takes `stages`, it uses that many from the first, and 0 is all.
class Model {
public:
    /// `params` is a string such as "loss=log_loss max_depth=4".
    explicit Model(const std::string &params = "")
        : handle_(detail::make<gb_model>(gb_create, detail::text(params))) {}
    Model(const Model &other) : handle_(detail::make<gb_model>(gb_clone, other.handle())) {}
    Model(Model &&) = default;
    Model &operator=(const Model &other) { return *this = Model(other); }
    Model &operator=(Model &&) = default;
    ~Model() = default;

    /// Changes only the parameters that `params` names.
    void set_params(const std::string &params) {
        detail::call(gb_set_params, handle(), detail::text(params));
    }

    // Fitting.

    /// Fits to row-major `x`, which has a row for each label.
    void fit(Span<const double> x, std::size_t cols, Span<const double> y,
             const Callbacks &callbacks = {}) {
        detail::expect_size("x", x.size(), detail::product(y.size(), cols));
        detail::Hooks(handle(), callbacks).run(gb_fit, x.data(), y.size(), cols, y.data());
    }
    void fit(const Data &train, const Callbacks &callbacks = {}) {
        detail::Hooks(handle(), callbacks).run(gb_fit_data, train.handle(), nullptr);
    }
    void fit(const Data &train, const Data &valid, const Callbacks &callbacks = {}) {
        // To C, the NULL of a moved-from Data would mean no validation.
        if (!valid.handle()) throw Error(GB_ERROR_ARGUMENT, "valid has been moved from");
        detail::Hooks(handle(), callbacks).run(gb_fit_data, train.handle(), valid.handle());
    }

    // Scoring.

    /// The number of outputs for each row.
    std::size_t width(Output kind, std::size_t stages = 0) const {
        std::size_t columns = 0;
        detail::call(gb_output_width, handle(), code(kind), stages, &columns);
        return columns;
    }
    /// A value or class label for each row of row-major `x`; with several outputs, rows x outputs.
    std::vector<double> predict(Span<const double> x, std::size_t cols) const {
        return predict_rows(gb_predict, x, cols, Output::Value).values;
    }
    /// Rows x classes, in ascending order of label.
    Matrix predict_proba(Span<const double> x, std::size_t cols) const {
        return predict_rows(gb_predict_proba, x, cols, Output::Probability);
    }
    Matrix predict(const Data &data, Output kind = Output::Value, std::size_t stages = 0,
                   const Callbacks &callbacks = {}) const {
        Matrix out = detail::zeros(data.rows(), width(kind, stages));
        predict_into(data, out.values, kind, stages, callbacks);
        return out;
    }
    void predict_into(const Data &data, Span<double> out, Output kind = Output::Value,
                      std::size_t stages = 0, const Callbacks &callbacks = {}) const {
        run(callbacks, gb_predict_data, data.handle(), code(kind), stages, out.data(), out.size());
    }
    /// A row for each stage, which holds all that predict gives after that stage.
    Matrix predict_staged(const Data &data, Output kind = Output::Value,
                          const Callbacks &callbacks = {}) const {
        Matrix out = detail::zeros(n_stages(), detail::product(data.rows(), width(kind)));
        run(callbacks, gb_predict_staged, data.handle(), code(kind), out.values.data(),
            out.values.size());
        return out;
    }
    /// The one value or class label of a row, with no allocation.
    double predict_row(Span<const double> x) const {
        double value = 0;
        predict_row(x, {&value, 1}, Output::Value);
        return value;
    }
    /// Any output for a container of any numbers. `offset` has a number for each raw score.
    template <class Row>
    void predict_row(const Row &x, Span<double> out, Output kind,
                     Span<const double> offset = {}) const {
        const bool has_offset = offset.size() != 0;
        if (has_offset) detail::expect_size("offset", offset.size(), width(Output::Raw));
        detail::call(gb_predict_row, handle(), x.data(), detail::dtype<detail::Element<const Row>>(),
                     static_cast<std::size_t>(x.size()), has_offset ? offset.data() : nullptr,
                     code(kind), out.data(), out.size());
    }

    // Metrics and model selection.

    /// With no metric: accuracy for a classifier, NDCG for a ranker, and so on. See gb_score.
    double score(const Data &data, const std::string &metric = "",
                 const Callbacks &callbacks = {}) const {
        double value = 0;
        run(callbacks, gb_score, data.handle(), detail::text(metric), &value);
        return value;
    }
    std::vector<double> score_staged(const Data &data, const std::string &metric = "",
                                     const Callbacks &callbacks = {}) const {
        std::vector<double> out(n_stages());
        run(callbacks, gb_score_staged, data.handle(), detail::text(metric), out.data(), out.size());
        return out;
    }
    Evaluation evaluate(const Data &data, std::size_t stages = 0,
                        const Callbacks &callbacks = {}) const {
        Slot<gb_evaluation> out;
        run(callbacks, gb_evaluate, data.handle(), stages, &out.handle);
        return Evaluation(out.take());
    }
    Results cross_validate(const Data &data, const std::string &options = "",
                           Span<const std::int32_t> folds = {},
                           const Callbacks &callbacks = {}) const {
        return search(data, "", options, nullptr, folds, callbacks);
    }
    /// Unless `best` is null, it gets the best candidate, fitted to all rows. See gb_search.
    Results search(const Data &data, const std::string &grid, const std::string &options = "",
                   Model *best = nullptr, Span<const std::int32_t> folds = {},
                   const Callbacks &callbacks = {}) const {
        Slot<gb_model> refitted;
        Slot<gb_results> out;
        Model copy(*this);
        detail::Hooks hooks(copy.handle(), callbacks);
        hooks.run(gb_search, data.handle(), detail::optional_text(grid), detail::text(options),
                  folds.size() == 0 ? nullptr : folds.data(), folds.size(), detail::Hooks::scored,
                  &hooks, best ? &refitted.handle : nullptr, &out.handle);
        if (best) best->handle_ = refitted.take();
        return Results(out.take());
    }

    // Explaining.

    /// Points for partial_dependence, with a column for each feature.
    Matrix dependence_grid(const Data &data, const std::vector<std::size_t> &features,
                           std::size_t resolution = 100) const {
        std::vector<double> points = detail::numbers(gb_dependence_grid, handle(), data.handle(),
                                                     features.data(), features.size(), resolution);
        const std::size_t rows = detail::rows_of("the grid", points.size(), features.size());
        return {std::move(points), rows, features.size()};
    }
    /// The mean output over `data` with `features` held at each point. With `data` null the mean
    /// is over the training rows, which is much faster and gives only Output::Raw.
    Matrix partial_dependence(const Data *data, const std::vector<std::size_t> &features,
                              Span<const double> points, Output kind = Output::Raw,
                              const Callbacks &callbacks = {}) const {
        const std::size_t rows = detail::rows_of("points", points.size(), features.size());
        Matrix out = detail::zeros(rows, width(kind));
        run(callbacks, gb_partial_dependence, data ? data->handle() : nullptr, features.data(),
            features.size(), points.data(), rows, code(kind), out.values.data(), out.values.size());
        return out;
    }
    /// Features x repeats: how much worse the metric gets with each feature shuffled.
    Matrix permutation_importance(const Data &data, const std::string &metric = "",
                                  std::size_t repeats = 5, std::uint64_t seed = 0,
                                  const Callbacks &callbacks = {}) const {
        Matrix out = detail::zeros(n_features(), repeats);
        run(callbacks, gb_permutation_importance, data.handle(), detail::text(metric), repeats, seed,
            out.values.data(), out.values.size());
        return out;
    }

    // Reading the model back.

    /// A numeric fact such as "classes" or "feature_importances". See gb_get.
    std::vector<double> get(const std::string &name) const {
        return detail::numbers(gb_get, handle(), detail::text(name));
    }
    std::size_t n_features() const { return static_cast<std::size_t>(get("n_features")[0]); }
    std::size_t n_stages() const { return static_cast<std::size_t>(get("n_stages")[0]); }
    /// A list such as "feature_names", "class_names" or "output_names". See gb_get_text.
    std::vector<std::string> get_text(const std::string &name) const {
        return detail::split(detail::bytes(gb_get_text, handle(), detail::text(name)));
    }
    /// The parameters of the next fit as one string, or the value of the one that is named.
    std::string params(const std::string &name = "") const {
        return detail::bytes(gb_get_params, handle(), detail::optional_text(name));
    }
    std::vector<std::string> levels(std::size_t feature) const {
        return detail::split(detail::bytes(gb_get_levels, handle(), feature));
    }
    /// The number that stands for a level in a plain row, or NaN for an unseen level.
    double level_code(std::size_t feature, const std::string &level) const {
        double value = 0;
        detail::call(gb_level_code, handle(), feature, detail::text(level), &value);
        return value;
    }

    // Files.

    void save(const std::string &path) const { detail::call(gb_save, handle(), detail::text(path)); }
    static Model load(const std::string &path) {
        return Model(detail::make<gb_model>(gb_load, detail::text(path)));
    }
    /// `format` is "gboost" (the bytes that save writes), "json", "dot", "c", "html", "lightgbm"
    /// or "onnx".
    std::string to_bytes(const std::string &format = "gboost",
                         const std::string &options = "") const {
        return detail::bytes(gb_export, handle(), detail::text(format), detail::text(options));
    }
    /// The "html" export, with how the model does on `data`. See gb_report.
    std::string report(const Data &data, const std::string &options = "",
                       const Callbacks &callbacks = {}) const {
        if (!data.handle()) throw Error(GB_ERROR_ARGUMENT, "data has been moved from");
        Slot<gb_buffer> out;
        run(callbacks, gb_report, data.handle(), detail::text(options), &out.handle);
        return detail::bytes_of(out.take());
    }
    /// Data::read, but that a fitted model has each column read as the kind that it was fitted on.
    Data read(const std::string &path, const std::string &options = "",
              const Callbacks &callbacks = {}) const {
        Slot<gb_data> out;
        run(callbacks, [&](const gb_model *model, gb_error *error) {
            return gb_data_read(detail::text(path), detail::text(options), model, &out.handle, error);
        });
        return Data(out.take());
    }
    /// The same for Data::stream.
    Data stream(OpenStream open, const std::string &options = "") const {
        return Data::from_stream(std::move(open), options, handle());
    }
    /// `format` is "gboost", "lightgbm" or "xgboost".
    static Model from_bytes(const std::string &bytes, const std::string &format = "gboost") {
        return Model(
            detail::make<gb_model>(gb_import, detail::text(format), bytes.data(), bytes.size()));
    }

    /// For calls of the C interface, such as gb_set_collective and those of gboost_mpi.h.
    gb_model *handle() noexcept { return handle_.get(); }
    const gb_model *handle() const noexcept { return handle_.get(); }

private:
    /// Frees a C call's output if a callback's exception is thrown after the call has made it.
    template <class T> struct Slot {
        Slot() = default;
        Slot(const Slot &) = delete;
        Slot &operator=(const Slot &) = delete;
        ~Slot() { detail::Free()(handle); }
        detail::Owned<T> take() {
            detail::Owned<T> owned(handle);
            handle = nullptr;
            return owned;
        }
        T *handle = nullptr;
    };

    explicit Model(detail::Owned<gb_model> owned) : handle_(std::move(owned)) {}

    static gb_output code(Output kind) { return static_cast<gb_output>(kind); }

    /// Other threads may be using this model, so callbacks go on a copy.
    template <class Function, class... Arguments>
    void run(const Callbacks &callbacks, Function function, Arguments... arguments) const {
        if (!callbacks.cancel) return detail::call(function, handle(), arguments...);
        Model copy(*this);
        detail::Hooks(copy.handle(), callbacks).run(function, arguments...);
    }

    template <class Function>
    Matrix predict_rows(Function function, Span<const double> x, std::size_t cols,
                        Output kind) const {
        const std::size_t rows = detail::rows_of("x", x.size(), cols);
        Matrix out = detail::zeros(rows, width(kind));
        detail::call(function, handle(), x.data(), rows, cols, out.values.data(), out.values.size());
        return out;
    }

    detail::Owned<gb_model> handle_;
};

/// Scores structs with a model as it was when this was made. Any number of threads may share one.
template <class Record> class Scorer {
public:
    Scorer(Model model, std::vector<Field<Record>> fields)
        : model_(std::move(model)), fields_(std::move(fields)) {
        std::vector<gb_field> layout;
        std::vector<std::vector<const char *>> levels(fields_.size());
        for (const Field<Record> &field : fields_) {
            const std::size_t start = layout.size() * sizeof(Cell);
            const auto &names = levels[layout.size()] = detail::texts(field.levels_);
            layout.push_back({detail::optional_text(field.name_), field.dtype_ | GB_OPTIONAL, start, 0,
                              start + offsetof(Cell, length), start + offsetof(Cell, is_present),
                              field.missing_.empty() ? nullptr : field.missing_.c_str(),
                              names.empty() ? nullptr : names.data(), names.size()});
        }
        handle_ = detail::make<gb_record>(gb_record_create, model_.handle(), layout.data(),
                                          layout.size(), layout.size() * sizeof(Cell));
    }

    /// The one value or class label of a record.
    double predict(const Record &record) const {
        double value = 0;
        predict(record, {&value, 1}, Output::Value);
        return value;
    }
    /// Any output. `offset` has a number for each raw score. Up to 256 fields, and but for SHAP
    /// values, scoring takes no allocation or lock.
    void predict(const Record &record, Span<double> out, Output kind,
                 Span<const double> offset = {}) const {
        const bool has_offset = offset.size() != 0;
        if (has_offset) detail::expect_size("offset", offset.size(), width(Output::Raw));
        Cell few[256];
        std::vector<Cell> many(fields_.size() > 256 ? fields_.size() : 0);
        Cell *const cells = many.empty() ? few : many.data();
        for (std::size_t i = 0; i < fields_.size(); i++) fields_[i].put_(record, cells[i]);
        detail::call(gb_predict_records, handle_.get(), cells, std::size_t(1),
                     has_offset ? offset.data() : nullptr, static_cast<gb_output>(kind), out.data(),
                     out.size());
    }
    /// The same for several records. `out` is records x width, and `offset` records x raw scores.
    void predict_all(Span<const Record> records, Span<double> out, Output kind = Output::Value,
                     Span<const double> offset = {}) const {
        const std::size_t cols = width(kind), scores = offset.size() == 0 ? 0 : width(Output::Raw);
        detail::expect_size("out", out.size(), detail::product(records.size(), cols));
        detail::expect_size("offset", offset.size(), detail::product(records.size(), scores));
        for (std::size_t i = 0; i < records.size(); i++) {
            try {
                predict(records[i], {out.data() + i * cols, cols}, kind,
                        {offset.data() + i * scores, scores});
            } catch (const Error &error) {
                throw Error(error.status(), "record " + std::to_string(i) + ": " + error.what());
            }
        }
    }
    /// The number of outputs for each record.
    std::size_t width(Output kind) const { return model_.width(kind); }

private:
    using Cell = detail::Cell;
    Model model_;
    std::vector<Field<Record>> fields_;
    detail::Owned<gb_record> handle_;
};

}  // namespace gboost

#endif
