#include <ebbsim/main.h>

#include <string.h>

/* With any of these variables, libgomp's constructor pins the main thread to the first place, and
 * every forked run inherits that one core. This runs before all constructors, and before `environ`
 * is set, so it edits `envp` in place. */
static void disable_thread_binding(int, char **, char **envp) {
    static const char *const prefixes[] = {"OMP_PROC_BIND=", "OMP_PLACES=", "GOMP_CPU_AFFINITY="};
    static char replacement[] = "OMP_PROC_BIND=false";
    for (char **variable = envp; *variable != NULL; variable++) {
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0) {
                *variable = replacement;
            }
        }
    }
}

[[gnu::used, gnu::section(".preinit_array")]] static void (*const preinit_entry)(
    int, char **, char **) = disable_thread_binding;

int main(int argc, char **argv) {
    return ebb_main(argc, argv);
}
