/* How far a mean of few trials may stray. */
#pragma once

#define NORMAL_95 1.96

/* Two-sided critical values of Student's t, for 1 or more degrees of freedom. */
double student_95(double degrees);
double student_99(double degrees);
