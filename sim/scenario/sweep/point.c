#include "scenario/sweep/point.h"
#include "scenario/decode/decode.h"
#include "scenario/schema/top_level.h"

static bool has_section(const struct ebb_point *point, const struct ebb_model *model) {
    for (size_t i = 0; i < point->sections.count; i++) {
        if (point->sections.items[i].model == model) {
            return true;
        }
    }
    return false;
}

/* A model depends only on models registered before it, so the recursion terminates. */
[[nodiscard]] static bool add_section(struct ebb_decoder *decoder, const struct ebb_input *root,
                                      const struct ebb_registered_model *registered,
                                      bool adds_dependencies, struct ebb_point *point,
                                      struct ebb_yaml *resolved_run) {
    const struct ebb_keys no_keys = {.keys = (const struct ebb_key[]){{}}};
    const struct ebb_model *model = registered->model;
    struct ebb_input *input = ebb_input_get_child(decoder->arena, root, model->name);
    if (has_section(point, model) || (!adds_dependencies && !ebb_input_is_present(input))) {
        return true;
    }
    if (model->needs != NULL) {
        const struct ebb_registered_model *dependency =
            ebb_registry_find_model(decoder->registry, model->needs);
        if (dependency == NULL) {
            return ebb_input_reject(input, decoder->error,
                                    "needs the model %s, which is not in this build", model->needs);
        }
        if (!add_section(decoder, root, dependency, adds_dependencies, point, resolved_run)) {
            return false;
        }
    }
    if (input->value == NULL) {
        input->value = ebb_yaml_create(decoder->arena, EBB_YAML_BLANK, input->location);
    }
    const struct ebb_key key = {
        .name = model->name,
        .type = EBB_GROUP,
        .optional = true,
        .keys = model->keys != NULL ? model->keys : &no_keys,
    };
    struct ebb_model_section *section = EBB_NEW(decoder->arena, struct ebb_model_section, 1);
    section->model = model;
    if (!ebb_decode_member(decoder, &key, input, &section->settings, resolved_run)) {
        return false;
    }
    ebb_decoder_add_plugin(decoder, registered->plugin);
    EBB_PUSH(decoder->arena, point->sections, *section);
    return true;
}

[[nodiscard]] static bool reject_missing_model(const struct ebb_decoder *decoder,
                                               const struct ebb_input *root) {
    struct ebb_text names = {.arena = decoder->arena};
    for (size_t i = 0; i < decoder->registry->models.count; i++) {
        ebb_text_add(&names, "%s%s", i > 0 ? ", " : "",
                     decoder->registry->models.items[i].model->name);
    }
    return ebb_input_reject(root, decoder->error, "no model section; expected at least one of: %s",
                            ebb_text_string(&names));
}

/* Models choose some defaults by whether faults are expected. If that differed between points, a
 * sweep over a fault would also switch those defaults. */
static void resolve_expected_faults(const struct ebb_decoder *decoder,
                                    struct ebb_simulation_settings *settings,
                                    const struct ebb_yaml *resolved_run) {
    if (decoder->has_study_faults && settings->faults.expected == EBB_FAULTS_AUTO) {
        settings->faults.expected = EBB_FAULTS_EXPECTED;
        struct ebb_yaml *value = ebb_yaml_get(ebb_yaml_get(resolved_run, "faults"), "expected");
        value->text = "yes";
        value->typed_value = NULL;
    }
}

bool ebb_decode_point(struct ebb_decoder *decoder, const struct ebb_input *root,
                      bool adds_dependencies, struct ebb_point *point,
                      struct ebb_yaml *resolved_repeat, struct ebb_yaml *resolved_run) {
    struct ebb_repeat_settings *repeat_settings =
        EBB_NEW(decoder->arena, struct ebb_repeat_settings, 1);
    struct ebb_simulation_settings *settings =
        EBB_NEW(decoder->arena, struct ebb_simulation_settings, 1);
    if (!ebb_decode_members(decoder, &ebb_repeat_keys, root, repeat_settings, resolved_repeat) ||
        !ebb_decode_members(decoder, &ebb_simulation_keys, root, settings, resolved_run)) {
        return false;
    }
    resolve_expected_faults(decoder, settings, resolved_run);
    point->seed = (uint64_t)repeat_settings->seed;
    point->repetitions = (size_t)repeat_settings->repetitions;
    point->settings = settings;
    for (size_t i = 0; i < decoder->registry->models.count; i++) {
        const struct ebb_registered_model *registered = &decoder->registry->models.items[i];
        if (ebb_input_is_present(
                ebb_input_get_child(decoder->arena, root, registered->model->name)) &&
            !add_section(decoder, root, registered, adds_dependencies, point, resolved_run)) {
            return false;
        }
    }
    return point->sections.count > 0 || decoder->is_partial || reject_missing_model(decoder, root);
}

void ebb_point_locate(const struct ebb_point *point, const void *member, size_t size,
                      struct ebb_error *error) {
    ebb_source_map_locate(point->source_map, member, size, error);
}
