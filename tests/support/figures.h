/* Reading a query's figures by name, in tests. Each fails the test if the row or column is not there. */
#pragma once

#include "query/compare.h"

size_t column_named(const Query *query, const char *name);
/* A line's row is called like "step:20". */
const Row *row_named(Query *query, const Row *parent, Grouping grouping, const char *name);
const Row *function_named(Query *query, const char *name);
Figure self_of(const Query *query, const Row *row, const char *column);
Figure total_of(const Query *query, const Row *row, const char *column);

#define assert_near(value, wanted, tolerance) check_near(value, wanted, tolerance, __FILE__, __LINE__)
/* Equal but for rounding. */
#define assert_same(value, wanted) check_near(value, wanted, NAN, __FILE__, __LINE__)
void check_near(double value, double wanted, double tolerance, const char *file, int line);
