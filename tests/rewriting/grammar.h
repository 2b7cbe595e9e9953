/* Random queries over the tables t and u, each with the columns id (a key), k, a, b (integers), r
 * (multiples of 0.5), f (multiples of 0.1) and s (text). Each query has a unique answer and the
 * same meaning in PostgreSQL and SQLite. */
#ifndef EBB_TESTS_REWRITING_GRAMMAR_H
#define EBB_TESTS_REWRITING_GRAMMAR_H

#include <ebbsim/memory.h>
#include <ebbsim/random.h>

const char *generate_query(struct ebb_arena *arena, struct ebb_random *random);
/* Returns SQL that creates and populates the table `name`. */
const char *generate_table(struct ebb_arena *arena, struct ebb_random *random, const char *name);

#endif
