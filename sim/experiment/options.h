/* Options that control how a study is executed. None of them changes a result. */
#ifndef EBB_EXPERIMENT_OPTIONS_H
#define EBB_EXPERIMENT_OPTIONS_H

#include "simulation/request.h"

enum ebb_executor_kind {
    EBB_EXECUTOR_LOCAL,
    EBB_EXECUTOR_SLURM,
};

/* The options of `ebbsim run`. Zero-initialization gives the defaults. */
struct ebb_run_options {
    const char *directory; /* NULL for results/NAME */
    const char *command;   /* the shell-quoted command line, shown in the report */
    unsigned jobs;
    unsigned threads;
    enum ebb_executor_kind executor;
    bool detach;       /* submit to Slurm and return */
    const char *task;  /* FILE:INDEX, passed by the generated Slurm script */
    bool is_agent;     /* start workers for the one live run of `task`; passed by srun */
    const char *shard; /* I/N, unparsed */
    const char *only;
    const char *trace;
    enum ebb_trace_format trace_format;
    bool dry_run;
    bool no_plots;
};

#endif
