/* Keys that are distributions, as a plug-in declares them. */
#include "support/program.h"

#include <ebbsim/distribution.h>

struct settings {
    const struct ebb_distribution *reserve;
    const struct ebb_distribution *radius;
    const struct ebb_distribution *velocity;
    const struct ebb_distribution *payload;
};

static const struct ebb_keys keys = {
    sizeof(struct settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct settings, reserve, EBB_GROUP), EBB_DISTRIBUTION(energy), .help = "A"},
        {EBB_KEY(struct settings, radius, EBB_GROUP), EBB_DISTRIBUTION(distance), .help = "B"},
        {EBB_KEY(struct settings, velocity, EBB_GROUP), EBB_DISTRIBUTION(velocity),
         .fallback = "36km/h", .help = "C"},
        {EBB_KEY(struct settings, payload, EBB_GROUP), EBB_DISTRIBUTION(size), .help = "D"},
        {}}};

static double sample_mean(const struct ebb_distribution *distribution) {
    constexpr int COUNT = 100'000;
    struct ebb_random random = ebb_random_stream(1, "test", 0);
    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += ebb_sample_distribution(distribution, &random);
    }
    return sum / COUNT;
}

TEST(samples_have_the_declared_mean_in_base_units) {
    const struct settings *settings =
        decode_settings(&keys, "{reserve: {exponential: 2Wh}, radius: {uniform: [500m, 1.5km]}}");
    assert_near(sample_mean(settings->reserve), 7200, 100);
    assert_near(sample_mean(settings->radius), 1000, 5);
    assert_near(sample_mean(settings->velocity), 10, 0);
    assert_null(settings->payload);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_have_the_declared_mean_in_base_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
