#include "clauses/settings.h"

const struct ebb_keys ebb_event_sampling_keys = {
    .size = sizeof(struct ebb_sampling_settings),
    .shorthand = "period",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_sampling_settings, period, EBB_DURATION), .required = true,
             .range = "(0, inf)", .help = "Each member gets the first event of each period"},
            {EBB_KEY(struct ebb_sampling_settings, alert_period, EBB_DURATION), .fallback = "0s",
             .help = "The period after a result, a divisor of `period`; 0 is every event"},
            {EBB_KEY(struct ebb_sampling_settings, alert_for, EBB_DURATION), .fallback = "0s",
             .help = "Time after a result for which `alert_period` applies"},
            {},
        },
};

const struct ebb_keys ebb_background_table_keys = {
    .size = sizeof(struct ebb_table_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_table_settings, name, EBB_TEXT), .required = true,
             .help = "The table's name in `join`"},
            {EBB_KEY(struct ebb_table_settings, file, EBB_FILE), .required = true,
             .help = "CSV file or, with `class`, Turtle file"},
            {EBB_KEY(struct ebb_table_settings, class, EBB_TEXT),
             .help = "Local name of the RDF class whose instances are the rows"},
            {EBB_KEY(struct ebb_table_settings, columns, EBB_TEXT), .shape = EBB_NAMED,
             .help =
                 "Further columns: a CSV column or a/path/of/predicates, and optionally ~ REGEX"},
            {EBB_KEY(struct ebb_table_settings, stream, EBB_TEXT),
             .help = "Column that names each row's event type or service, to join on"},
            {EBB_KEY(struct ebb_table_settings, prefix, EBB_TEXT), .help = "Prefix of that name"},
            EBB_CSV_KEYS(struct ebb_table_settings, csv),
            {},
        },
};
