/* The command line as a function. */
#ifndef EBBSIM_MAIN_H
#define EBBSIM_MAIN_H

#pragma GCC visibility push(default)

/* Executes the command in `argv`, prints any error, and returns the exit code. */
[[nodiscard]] int ebb_main(int argc, char *const *argv);

#pragma GCC visibility pop

#endif
