/* The normal and Student's t distributions. The C libraries that have them are under the GPL. */
#ifndef HBK_STATS_DISTRIBUTIONS_H
#define HBK_STATS_DISTRIBUTIONS_H

/* The probability that a standard normal is at most `value`. */
double hbk_normal_probability(double value);

/* Both take a probability in (0, 1), and are good to about nine digits. `degrees` of freedom are
 * positive, and need not be whole. */
double hbk_normal_quantile(double probability);
double hbk_student_quantile(double probability, double degrees);

#endif
