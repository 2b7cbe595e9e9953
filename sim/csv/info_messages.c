#include "csv/info_messages.h"

#include <ebbsim/run.h>

#include <stdio.h>
#include <string.h>

constexpr size_t MAX_REPORTED_FILES = 5;
constexpr size_t MAX_MESSAGES_PER_FILE = 5;
constexpr size_t MAX_QUOTED_BYTES = 40;

const char *ebb_csv_quote_row(const struct ebb_csv *csv) {
    const char *label = "";
    for (size_t i = 0; label[0] == '\0' && i < csv->records.used_count; i++) {
        label = ebb_records_get_cell(&csv->records, i);
    }
    size_t length = EBB_MIN(strcspn(label, "\n"), MAX_QUOTED_BYTES);
    while (length > 0 && (label[length] & 0xC0) == 0x80) { /* a UTF-8 continuation byte */
        length--;
    }
    return ebb_format(csv->arena, "'%.*s...'", (int)length, label);
}

void ebb_csv_count_skipped_row(struct ebb_csv *csv, enum ebb_skip_reason reason) {
    struct ebb_skipped_rows *skipped = &csv->info_messages.skipped[reason];
    const size_t line = csv->records.line;
    if (line <= skipped->last_line) {
        return;
    }
    skipped->last_line = line;
    if (skipped->count++ == 0) {
        skipped->first_line = line;
        skipped->first_label = ebb_csv_quote_row(csv);
    }
}

void ebb_csv_add_info_message(struct ebb_csv *csv, const char *format, ...) {
    struct ebb_csv_info_messages *info_messages = &csv->info_messages;
    if (csv->records.line <= info_messages->last_message_line ||
        info_messages->messages.count == MAX_MESSAGES_PER_FILE) {
        return;
    }
    info_messages->last_message_line = csv->records.line;
    va_list arguments;
    va_start(arguments);
    const char *message = ebb_vformat(csv->arena, format, arguments);
    va_end(arguments);
    EBB_PUSH(csv->arena, info_messages->messages,
             ebb_format(csv->arena, "%s:%zu: %s", basename(csv->path), csv->records.line, message));
}

static void emit_info_message(const struct ebb_csv *csv, const char *message) {
    if (csv->logs_info_messages) {
        fprintf(stderr, "%s\n", message);
    } else {
        ebb_remark(csv->run, "%s", message);
    }
}

void ebb_csv_flush_info_messages(struct ebb_csv *csv, bool is_last_file) {
    static const char *const descriptions[EBB_SKIP_REASON_COUNT] = {
        [EBB_SKIP_TITLE] = "title",     [EBB_SKIP_HEADER] = "repeated header",
        [EBB_SKIP_UNITS] = "unit",      [EBB_SKIP_COMMENT] = "comment",
        [EBB_SKIP_SUMMARY] = "summary",
    };
    if (csv->run == NULL && !csv->logs_info_messages) {
        return;
    }
    ebb_names *messages = &csv->info_messages.messages;
    for (size_t i = 0; i < EBB_SKIP_REASON_COUNT; i++) {
        const struct ebb_skipped_rows *skipped = &csv->info_messages.skipped[i];
        if (skipped->count > 0) {
            EBB_PUSH(csv->arena, *messages,
                     ebb_format(csv->arena, "%s:%zu: skipped %zu %s row%s%s: %s",
                                basename(csv->path), skipped->first_line, skipped->count,
                                descriptions[i], ebb_plural(skipped->count),
                                skipped->count > 1 ? ", first" : "", skipped->first_label));
        }
    }
    csv->reported_file_count += messages->count > 0;
    for (size_t i = 0; csv->reported_file_count <= MAX_REPORTED_FILES && i < messages->count; i++) {
        emit_info_message(csv, messages->items[i]);
    }
    if (is_last_file && csv->reported_file_count > MAX_REPORTED_FILES) {
        const size_t count = csv->reported_file_count - MAX_REPORTED_FILES;
        emit_info_message(
            csv, ebb_format(csv->arena,
                            "skipped rows or other info messages in %zu more file%s are not listed",
                            count, ebb_plural(count)));
    }
    csv->info_messages = (struct ebb_csv_info_messages){};
}
