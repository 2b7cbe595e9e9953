/* The query processor of one host (figure 2 of the paper): fragments, then the postprocessor. */
#include "protocol.h"

#include <string.h>

const unsigned char *ebb_result_read_part(const unsigned char *next, struct rows *rows) {
    struct part_header part;
    memcpy(&part, next, sizeof part);
    ebb_rows_append(rows, next + sizeof part, part.bytes, part.rows);
    return next + sizeof part + part.bytes;
}

/* Returns the offset of the new part. Its rows are then appended to `message`. */
static size_t begin_part(struct rows *message) {
    const size_t offset = message->bytes.count;
    ebb_rows_append(message, &(struct part_header){}, sizeof(struct part_header), 0);
    message->count = 0;
    return offset;
}

static void end_part(struct rows *message, size_t offset) {
    const struct part_header part = {(uint32_t)message->count,
                                     (uint32_t)(message->bytes.count - offset - sizeof part)};
    memcpy(message->bytes.items + offset, &part, sizeof part);
}

/* Decodes a copy of the last part, which starts at `offset`. */
static struct grid decode_part(struct ebb_arena *arena, const struct rows *message, size_t offset,
                               size_t width) {
    const size_t start = offset + sizeof(struct part_header);
    const struct rows part = {
        .bytes.items = ebb_copy(arena, message->bytes.items + start, message->bytes.count - start),
        .count = message->count};
    return ebb_rows_decode(arena, &part, width);
}

/* Appends the anonymised form of `input` as a new part, and returns it. */
static struct grid append_anonymised(struct ebb_arena *arena, struct grid input,
                                     const struct postprocessor *postprocessor,
                                     struct job_output *output) {
    const struct anonymised result = ebb_anonymise(arena, input, postprocessor);
    const size_t offset = begin_part(&output->message);
    for (size_t row = 0; row < result.grid.rows; row++) {
        ebb_rows_add(&output->message, result.grid.cells + row * input.width, input.width);
    }
    end_part(&output->message, offset);
    output->work.rows += input.rows + result.grid.rows;
    output->work.steps += result.steps;
    output->cost_sample.privacy.input += (double)input.rows;
    output->cost_sample.privacy.suppressed += (double)result.suppressed;
    output->cost_sample.privacy.loss += result.loss;
    return result.grid;
}

/* Anonymises the part at `offset` if the tier is configured to, and counts its exposed rows. */
static void postprocess_part(const struct system *system, const struct fragment *fragment,
                             const struct postprocessor *postprocessor, size_t offset,
                             struct job_output *output) {
    struct ebb_arena *arena = ebb_arena_create();
    struct grid grid = decode_part(arena, &output->message, offset, fragment->statement.width);
    if (system->is_anonymising[fragment->level]) {
        /* Only the root keeps the original part, which the observer verifies. */
        if (fragment->level > 0) {
            output->message.bytes.count = offset;
        }
        grid = append_anonymised(arena, grid, postprocessor, output);
    }
    output->cost_sample.privacy.exposed +=
        (double)ebb_count_exposed_rows(arena, grid, postprocessor);
    ebb_arena_destroy(arena);
}

[[nodiscard]] static bool run_fragment(const struct system *system, const struct task *task,
                                       size_t index, const struct rows *relations,
                                       struct job_output *output, struct ebb_error *error) {
    const struct fragment *fragment = &task->plan.fragments.items[index];
    struct rows *message = &output->message;
    const size_t offset = begin_part(message);
    if (!ebb_execute(task->executors[index], relations, message, &output->work, error)) {
        return false;
    }
    end_part(message, offset);
    if (task->postprocessors[index].roles != NULL) {
        postprocess_part(system, fragment, &task->postprocessors[index], offset, output);
    }
    output->cost_sample.rows += message->count;
    output->cost_sample.cells +=
        message->count *
        (fragment->level == 0 ? task->plan.query.header.count : fragment->statement.width);
    return message->bytes.count <= INT32_MAX || ebb_fail(error, "a result is larger than 2 GiB");
}

bool ebb_process_query(const struct system *system, const struct tree_node *tree_node,
                       const struct task *task, struct rows *relations, struct job_output *output,
                       struct ebb_error *error) {
    for (size_t i = 0; i < system->tables.count; i++) {
        if (system->tables.items[i].relation.level == tree_node->level) {
            relations[i] = system->tables.items[i].shards[tree_node->shard];
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && i < task->plan.fragments.count; i++) {
        ok = task->plan.fragments.items[i].level != tree_node->level ||
             run_fragment(system, task, i, relations, output, error);
    }
    return ok;
}
