#include "experiment/settings.h"

static const struct ebb_keys precision_keys = {
    .size = sizeof(struct ebb_precision_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_precision_settings, metric, EBB_TEXT), .required = true,
         .help = "The column of runs.csv whose 95% interval must become narrow"},
        {EBB_KEY(struct ebb_precision_settings, relative, EBB_SHARE), .range = "(0, 1]",
         .help = "Stop once the half-width is within this fraction of the mean"},
        {EBB_KEY(struct ebb_precision_settings, absolute, EBB_NUMBER), .range = "(0, inf)",
         .help = "Stop once the half-width is at most this, in the metric's unit"},
        {EBB_KEY(struct ebb_precision_settings, max_repetitions, EBB_INTEGER), .fallback = "100",
         .range = "[3, 100000]", .help = "Stop here even if the interval is still wide"},
        {},
    }};

static const struct ebb_keys slurm_keys = {
    .size = sizeof(struct ebb_slurm_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_slurm_settings, options, EBB_TEXT), .shape = EBB_LIST,
         .help = "Arguments for sbatch, one an item, such as --time=2:00:00"},
        {EBB_KEY(struct ebb_slurm_settings, preamble, EBB_TEXT),
         .help = "Shell commands that each task runs first, such as module load"},
        {EBB_KEY(struct ebb_slurm_settings, runs_per_task, EBB_INTEGER), .fallback = "1",
         .range = "[1, 1000000]", .help = "Runs that one task of the job array executes"},
        {EBB_KEY(struct ebb_slurm_settings, throttle, EBB_INTEGER), .range = "[1, 1000000]",
         .help = "Maximum number of concurrent tasks"},
        {},
    }};

const struct ebb_keys ebb_study_keys = {
    .size = sizeof(struct ebb_study_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_study_settings, time_limit, EBB_DURATION), .range = "(0, inf)",
         .help = "Wall time after which a run is stopped and counts as failed"},
        {EBB_KEY(struct ebb_study_settings, baseline, EBB_TEXT), .shape = EBB_NAMED,
         .help = "Values of swept keys, or a case, to take paired differences against"},
        {EBB_KEY(struct ebb_study_settings, precision, EBB_GROUP), .keys = &precision_keys,
         .optional = true, .help = "Repeat each point until a metric's interval is narrow enough"},
        {EBB_KEY(struct ebb_study_settings, slurm, EBB_GROUP), .keys = &slurm_keys,
         .help = "How --executor slurm submits the runs"},
        {},
    }};
