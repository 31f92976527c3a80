#include "query/formula.h"

#include <string.h>

enum {
    PUSH_NUMBER = 'n',
    PUSH_INPUT = 'i',
    NEGATE = 'g',
    LESSER = 'l',
    GREATER = 'h',
};

enum {
    TEXT_LIMIT = 4096,
    DEPTH_LIMIT = 64,
};

typedef struct {
    const char *text, *at;
    FormulaResolver *resolve;
    void *data;
    Formula *formula;
    unsigned depth;
    GError **error;
} Parser;

static bool mistake(const Parser *parser, const char *problem)
{
    return error_set(parser->error, ERROR_USAGE, "%s at character %td: %.*s<HERE>%s", problem,
                     parser->at - parser->text + 1, (int)(parser->at - parser->text), parser->text,
                     parser->at);
}

static bool emit(Parser *parser, char operation, double operand)
{
    Formula *formula = parser->formula;
    if (formula->step_count == FORMULA_STEP_LIMIT)
        return mistake(parser, "more than 256 numbers, names and operators");
    formula->steps[formula->step_count++] = (struct FormulaStep){operation, operand};
    return true;
}

static char peek(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return *parser->at;
}

static bool accept(Parser *parser, char wanted)
{
    const bool found = peek(parser) == wanted;
    parser->at += found;
    return found;
}

static bool expect(Parser *parser, char wanted)
{
    char problem[] = "expected '?'";
    *strchr(problem, '?') = wanted;
    return accept(parser, wanted) || mistake(parser, problem);
}

static bool parse_number(Parser *parser, double *number, bool *percent)
{
    if (!g_ascii_isdigit(peek(parser)) && *parser->at != '.')
        return mistake(parser, "expected a number");
    char *end;
    *number = g_ascii_strtod(parser->at, &end);
    if (end == parser->at || !isfinite(*number))
        return mistake(parser, "a number that cannot be read");
    parser->at = end;
    *percent = accept(parser, '%');
    *number /= *percent ? 100 : 1;
    return true;
}

static bool emit_input(Parser *parser, size_t input)
{
    Formula *formula = parser->formula;
    size_t position = 0;
    while (position < formula->input_count && formula->inputs[position] != input)
        position++;
    if (position == FORMULA_INPUT_LIMIT)
        return mistake(parser, "more than 32 different names");
    formula->inputs[position] = input;
    formula->input_count = MAX(formula->input_count, position + 1);
    return emit(parser, PUSH_INPUT, (double)position);
}

static bool unknown_name(const Parser *parser, size_t length)
{
    g_autofree char *problem = g_strdup_printf("no column '%.*s'", (int)length, parser->at);
    return mistake(parser, problem);
}

/* Names hold hyphens, so the longest one that exists wins: "l1d-miss-l2-miss" is a difference. */
static bool parse_name(Parser *parser)
{
    size_t whole = 0;
    while (g_ascii_isalnum(parser->at[whole]) || (parser->at[whole] && strchr("_.:-", parser->at[whole])))
        whole++;
    g_autofree char *name = g_strndup(parser->at, whole);
    size_t input;
    while (!parser->resolve(parser->data, name, &input)) {
        char *hyphen = strrchr(name, '-');
        if (!hyphen)
            return unknown_name(parser, whole);
        *hyphen = '\0';
    }
    parser->at += strlen(name);
    return emit_input(parser, input);
}

static bool parse_quoted_name(Parser *parser)
{
    const char *end = strchr(parser->at, '"');
    if (!end)
        return mistake(parser, "a quote that is never closed");
    g_autofree char *name = g_strndup(parser->at, (size_t)(end - parser->at));
    size_t input;
    if (!parser->resolve(parser->data, name, &input))
        return unknown_name(parser, strlen(name));
    parser->at = end + 1;
    return emit_input(parser, input);
}

static bool parse_sum(Parser *parser);

static bool parse_operand(Parser *parser)
{
    if (accept(parser, '('))
        return parse_sum(parser) && expect(parser, ')');
    if (accept(parser, '"'))
        return parse_quoted_name(parser);
    if (g_str_has_prefix(parser->at, "min(") || g_str_has_prefix(parser->at, "max(")) {
        const char operation = parser->at[1] == 'i' ? LESSER : GREATER;
        parser->at += strlen("min(");
        return parse_sum(parser) && expect(parser, ',') && parse_sum(parser) && expect(parser, ')') &&
               emit(parser, operation, 0);
    }
    if (g_ascii_isalpha(*parser->at) || *parser->at == '_')
        return parse_name(parser);
    if (!g_ascii_isdigit(*parser->at) && *parser->at != '.')
        return mistake(parser, "expected a number, a name or '('");
    double number;
    bool percent;
    return parse_number(parser, &number, &percent) && emit(parser, PUSH_NUMBER, number);
}

static bool parse_signed(Parser *parser)
{
    if (parser->depth == DEPTH_LIMIT)
        return mistake(parser, "nesting deeper than 64");
    parser->depth++;
    const bool parsed =
        accept(parser, '-') ? parse_signed(parser) && emit(parser, NEGATE, 0) : parse_operand(parser);
    parser->depth--;
    return parsed;
}

/* Parts between either of two operators, from left to right. */
static bool parse_chain(Parser *parser, const char *operators, bool (*parse_part)(Parser *))
{
    if (!parse_part(parser))
        return false;
    while (peek(parser) == operators[0] || *parser->at == operators[1]) {
        const char operation = *parser->at++;
        if (!parse_part(parser) || !emit(parser, operation, 0))
            return false;
    }
    return true;
}

static bool parse_product(Parser *parser)
{
    return parse_chain(parser, "*/", parse_signed);
}

static bool parse_sum(Parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

static Formula *allocate_formula(size_t steps)
{
    return g_malloc0(sizeof(Formula) + steps * sizeof(struct FormulaStep));
}

Formula *formula_parse(const char *text, FormulaResolver *resolve, void *data, GError **error)
{
    if (strlen(text) > TEXT_LIMIT) {
        g_set_error(error, HOTMISS_ERROR, ERROR_USAGE, "a formula of more than %d characters", TEXT_LIMIT);
        return NULL;
    }
    g_autofree Formula *formula = allocate_formula(FORMULA_STEP_LIMIT);
    Parser parser = {
        .text = text, .at = text, .resolve = resolve, .data = data, .formula = formula, .error = error};
    const bool parsed =
        parse_sum(&parser) &&
        (!accept(&parser, '>') || parse_number(&parser, &formula->threshold, &formula->percent)) &&
        (peek(&parser) == '\0' || mistake(&parser, "expected an operator"));
    return parsed ? g_steal_pointer(&formula) : NULL;
}

Formula *formula_quotient(size_t dividend, size_t divisor)
{
    Formula *formula = allocate_formula(3);
    Parser parser = {.text = "", .at = "", .formula = formula};
    emit_input(&parser, dividend);
    emit_input(&parser, divisor);
    emit(&parser, '/', 0);
    return formula;
}

/* A value, and how fast it changes with one of the inputs. */
typedef struct {
    double value, slope;
} Sloped;

static Sloped combine(char operation, Sloped a, Sloped b)
{
    if (isnan(a.value) || isnan(b.value))
        return (Sloped){NAN, NAN};
    switch (operation) {
    case '+':
        return (Sloped){a.value + b.value, a.slope + b.slope};
    case '-':
        return (Sloped){a.value - b.value, a.slope - b.slope};
    case '*':
        return (Sloped){a.value * b.value, a.slope * b.value + a.value * b.slope};
    case '/':
        if (b.value == 0)
            return (Sloped){NAN, NAN};
        return (Sloped){a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value};
    default:
        return (a.value < b.value) == (operation == LESSER) ? a : b;
    }
}

static Sloped run(const Formula *formula, const Figure *inputs, size_t varied, size_t *next)
{
    const struct FormulaStep *step = &formula->steps[--*next];
    if (step->operation == PUSH_NUMBER)
        return (Sloped){step->operand, 0};
    if (step->operation == PUSH_INPUT)
        return (Sloped){inputs[(size_t)step->operand].value, (size_t)step->operand == varied};
    const Sloped last = run(formula, inputs, varied, next);
    if (step->operation == NEGATE)
        return (Sloped){-last.value, -last.slope};
    return combine(step->operation, run(formula, inputs, varied, next), last);
}

double formula_slope(const Formula *formula, const Figure *inputs, size_t input)
{
    return run(formula, inputs, input, &(size_t){formula->step_count}).slope;
}

bool formula_divisor_varies_by(const Formula *formula, const Figure *inputs, size_t input, double share)
{
    for (size_t step = 0; step < formula->step_count; step++) {
        if (formula->steps[step].operation != '/')
            continue;
        const Sloped divisor = run(formula, inputs, input, &(size_t){step});
        if (fabs(divisor.slope) * inputs[input].error >= share * fabs(divisor.value))
            return true;
    }
    return false;
}

Figure formula_evaluate(const Formula *formula, const Figure *inputs)
{
    double value = NAN, variance = 0;
    for (size_t varied = 0; varied < MAX(formula->input_count, 1) && !isnan(variance); varied++) {
        const Sloped result = run(formula, inputs, varied, &(size_t){formula->step_count});
        if (!isfinite(result.value))
            return FIGURE_UNKNOWN;
        const double error = result.slope == 0 ? 0 : result.slope * inputs[varied].error;
        value = result.value;
        variance += error * error;
    }
    return (Figure){value, sqrt(variance)};
}
