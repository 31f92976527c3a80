/* Arithmetic over named figures, as in "1000 * l2-miss / instructions". hotmiss-report(1) has the syntax. */
#pragma once

#include "base/error.h"
#include "query/figure.h"

enum {
    FORMULA_INPUT_LIMIT = 32,
    FORMULA_STEP_LIMIT = 256,
};

typedef struct {
    size_t inputs[FORMULA_INPUT_LIMIT]; /* what the resolver gave for each distinct name */
    size_t input_count;
    double threshold; /* from a closing "> NUMBER"; otherwise 0 */
    bool percent;     /* that number had a % */
    size_t step_count;
    struct FormulaStep {
        char operation; /* an operator, or one of the letters in formula.c */
        double operand;
    } steps[];
} Formula;

/* Whether there is such a name, and if so the caller's number for it. */
typedef bool FormulaResolver(void *data, const char *name, size_t *input);

/* The result is freed with g_free(). An error's message marks the place of the mistake. */
Formula *formula_parse(const char *text, FormulaResolver *resolve, void *data, GError **error);
Formula *formula_quotient(size_t dividend, size_t divisor);

/* `inputs` are in the order of formula->inputs, and their errors count as independent. An unknown input or
 * a division by zero gives an unknown result. */
Figure formula_evaluate(const Formula *formula, const Figure *inputs);
/* Whether one input's error is so large a share of a divisor, or larger. */
bool formula_divisor_varies_by(const Formula *formula, const Figure *inputs, size_t input, double share);
/* How fast the result changes with one of them. */
double formula_slope(const Formula *formula, const Figure *inputs, size_t input);
