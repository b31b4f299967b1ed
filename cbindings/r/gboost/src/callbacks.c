/* Callbacks into R. An error or interrupt must not jump over the library's frames, so it is held
   back, the library is told to cancel, and check() resumes it once the library has returned. */
#include "call.h"

#include <R_ext/Utils.h>
#include <setjmp.h>
#include <string.h>

static void catch_jump(void *landing, Rboolean jumped) {
    if (jumped) longjmp(*(jmp_buf *)landing, 1);
}

/* Whether `body` ran to its end. No R code runs while a jump is waiting. */
static int completes(call *c, SEXP (*body)(void *), void *question) {
    jmp_buf landing;
    if (c->jumping) return 0;
    if (setjmp(landing)) {
        c->jumping = 1;
        return 0;
    }
    R_UnwindProtect(body, question, catch_jump, &landing, c->jump);
    return 1;
}

static SEXP check_interrupt(void *unused) {
    (void)unused;
    R_CheckUserInterrupt();
    return R_NilValue;
}

static int32_t is_interrupted(void *user) {
    return !completes(user, check_interrupt, NULL);
}

static SEXP copy_to_r(const double *values, size_t count) {
    SEXP copy = new_doubles((double)count);
    if (count) memcpy(REAL(copy), values, count * sizeof *values);
    return copy;
}

struct report {
    SEXP function;
    const double *values;
    size_t count;
    const gb_progress *stage; /* or NULL */
    gb_flow flow;
};

static SEXP named_scores(const gb_progress *stage) {
    size_t count = stage ? stage->n_scores : 0;
    SEXP scores = PROTECT(copy_to_r(stage ? stage->scores : NULL, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
    for (size_t i = 0; i < count; i++) SET_STRING_ELT(names, i, Rf_mkChar(stage->score_names[i]));
    Rf_setAttrib(scores, R_NamesSymbol, names);
    UNPROTECT(2);
    return scores;
}

static SEXP deliver(void *pointer) {
    struct report *report = pointer;
    SEXP values = PROTECT(copy_to_r(report->values, report->count));
    SEXP scores = PROTECT(named_scores(report->stage));
    SEXP goes_on = Rf_eval(PROTECT(Rf_lang3(report->function, values, scores)), R_BaseEnv);
    report->flow = Rf_asLogical(goes_on) ? GB_CONTINUE : GB_STOP;
    UNPROTECT(3);
    return R_NilValue;
}

static gb_flow tell(call *c, const char *function, const double *values, size_t count,
                    const gb_progress *stage) {
    struct report report = {item(c->args, function), values, count, stage, GB_CONTINUE};
    return completes(c, deliver, &report) ? report.flow : GB_CANCEL;
}

static gb_flow report_stage(const gb_progress *p, void *user) {
    const double values[] = {(double)p->stage, (double)p->stages, p->train_loss,
                             p->validation_loss, p->oob_improvement};
    return tell(user, "on_stage", values, sizeof values / sizeof *values, p);
}

gb_flow report_search(size_t done, size_t total, void *user) {
    const double values[] = {(double)done, (double)total};
    return tell(user, "on_score", values, sizeof values / sizeof *values, NULL);
}

struct loss_question {
    SEXP function;
    const double *labels, *raw;
    size_t rows, targets, outputs;
    double *answers[3];
};

/* The function is wrapped in R, so it takes the number of rows too, and gives three items, each
   NULL or row-major doubles. */
static SEXP ask_loss(void *pointer) {
    struct loss_question *q = pointer;
    SEXP labels = PROTECT(copy_to_r(q->labels, q->rows * q->targets));
    SEXP raw = PROTECT(copy_to_r(q->raw, q->rows * q->outputs));
    SEXP rows = PROTECT(Rf_ScalarReal((double)q->rows));
    SEXP answers = PROTECT(Rf_eval(PROTECT(Rf_lang4(q->function, labels, raw, rows)), R_BaseEnv));
    for (int i = 0; i < 3; i++) {
        SEXP answer = VECTOR_ELT(answers, i);
        size_t count = q->rows * (i < 2 ? q->outputs : 1);
        if (count && (size_t)Rf_xlength(answer) == count)
            memcpy(q->answers[i], REAL_RO(answer), count * sizeof(double));
    }
    UNPROTECT(5);
    return R_NilValue;
}

static int32_t custom_loss(const double *labels, const double *raw, size_t rows, size_t targets,
                           size_t outputs, double *gradient, double *hessian, double *loss,
                           void *user) {
    call *c = user;
    struct loss_question q = {
        item(c->args, "loss"), labels, raw, rows, targets, outputs, {gradient, hessian, loss}};
    return !completes(c, ask_loss, &q);
}

struct metric_question {
    SEXP function;
    const gb_metric_query *query;
    double *score;
};

/* The function is wrapped in R, so it takes one list, and gives one double. */
static SEXP ask_metric(void *pointer) {
    struct metric_question *question = pointer;
    const gb_metric_query *q = question->query;
    const char *parts[] = {"sizes", "y", "predicted", "raw", "weights", "group", "event", ""};
    const double sizes[] = {(double)q->index, (double)q->rows};
    const double *arrays[] = {q->labels, q->predicted, q->raw, q->weights, q->groups, q->events};
    const size_t widths[] = {q->targets, q->outputs, q->outputs, 1, 1, 1};
    SEXP list = PROTECT(Rf_mkNamed(VECSXP, parts));
    SET_VECTOR_ELT(list, 0, copy_to_r(sizes, 2));
    for (int i = 0; i < 6; i++)
        if (arrays[i]) SET_VECTOR_ELT(list, i + 1, copy_to_r(arrays[i], q->rows * widths[i]));
    *question->score = Rf_asReal(Rf_eval(PROTECT(Rf_lang2(question->function, list)), R_BaseEnv));
    UNPROTECT(2);
    return R_NilValue;
}

static int32_t custom_metric(const gb_metric_query *query, double *score, void *user) {
    call *c = user;
    struct metric_question question = {item(c->args, "own_metric"), query, score};
    return !completes(c, ask_metric, &question);
}

void set_callbacks(call *c) {
    check(c, gb_set_cancel(c->model, is_interrupted, c, &c->err));
    if (!Rf_isNull(item(c->args, "on_stage")))
        check(c, gb_set_progress(c->model, report_stage, c, &c->err));
    if (!Rf_isNull(item(c->args, "loss")))
        check(c, gb_set_loss_multi(c->model, custom_loss, c, &c->err));
    if (!Rf_isNull(item(c->args, "own_metric")))
        check(c, gb_set_metric(c->model, custom_metric, c, &c->err));
}
