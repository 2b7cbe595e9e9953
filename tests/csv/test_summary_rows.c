#include "base/files.h"
#include "csv/common.h"

#include <ebbsim/random.h>

#include <sys/mman.h>
#include <unistd.h>

static void assert_cases(const char *options, const char *prefix, const char *const cases[][2],
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *contents = ebb_format(get_test_arena(), "%s%s", prefix, cases[i][0]);
        const char *actual = read_numbers_with(options, contents);
        const char *expected = cases[i][1];
        /* An expected error or info message is a substring; plain values are the whole output. */
        require_that(strchr(expected, ':') != NULL ? strstr(actual, expected) != NULL
                                                   : strcmp(actual, expected) == 0,
                     "%s\ngives '%s', expected '%s'", contents, actual, expected);
    }
}

#define TWO_ROWS "id,v,w\na,1,10\nb,2.33,20\n"

TEST(certain_summary_rows_are_skipped_with_an_info_message) {
    static const char *const cases[][2] = {
        {TWO_ROWS "Yhteensä,3.33,30\n", "1 2.33 | 4: skipped 1 summary row: 'Yhteensä...'"},
        {TWO_ROWS "Średnia,1.67,15\n", "1 2.33 | 4: skipped 1 summary row"},
        {TWO_ROWS "合計,3.33,30\n平均,1.665,15\n", "1 2.33 | 4: skipped 2 summary rows"},
        {TWO_ROWS ",3.33,30\n", "1 2.33 | 4: skipped 1 summary row"},
        {TWO_ROWS "Razem 2013,3.33,15\n", "1 2.33 | 4: skipped 1 summary row"},
        {"id,v\nИтого,3.33\nm1,1\nm2,2.33\n", "1 2.33 | 2: skipped 1 summary row"},
        {",id,v\n0,m1,1\n1,m2,2.33\n2,Toplam,3.33\n", "1 2.33 | 4: skipped 1 summary row"},
        {"t,v\n10:00,1\n10:30,2\nCelkem,3\n", "1 2 | 4: skipped 1 summary row"},
        {"id,v\nAnn,1\nBo,2\nTotal,3\n", "1 2 | 4: skipped 1 summary row"},
        {"id;v\nm1;600,5\nm2;633,5\nSumma;1.234\n", "600.5 633.5 | 4: skipped 1 summary row"},
        {"id,v,w\nAnn,1.27,310\nBo,2.33,421\nCy,4.1,77\nSumme,7.7,808\n", "4.1 | 5: skipped 1"},
    };
    assert_cases("", "", cases, EBB_COUNT(cases));
}

TEST(ambiguous_rows_are_rejected_unless_an_option_decides) {
    static const char *const cases[][2] = {
        {TWO_ROWS "Source: ONS,,\n", ":4: the row 'Source: ONS...' looks like a note"},
        {TWO_ROWS ",,\nConfidential,,\n", ":5: the row 'Confidential...' looks like a note"},
        {TWO_ROWS ",Max:,20\n", ":4: the row 'Max:...' is the minimum, maximum or count"},
        {TWO_ROWS "Total,3.33,30\nSpread,7,7\n", ":5: the row 'Spread...' follows a summary row"},
        {TWO_ROWS "Total,3.33,30\nc,1,1\nTotal,1,1\n", ":4: the row 'Total...' is a subtotal"},
        {TWO_ROWS "Osa,3.33,30\nc,1,1\nd,2,7\nOsa,3,8\n", ":4: the row 'Osa...' is a subtotal"},
        {TWO_ROWS "#c,3,30\nd,4,40\n", ":4: the row '#c...' may be a comment or data"},
        {"id,v\nm1,1\nm2,2\nshed,3\n", ":4: the row 'shed...' is the sum or mean"},
        {"id,v\nAnn,12.5\nBo,20.1\nCy,32.6\n", ":4: the row 'Cy...' is the sum or mean"},
    };
    assert_cases("", "", cases, EBB_COUNT(cases));
    const char *contents = "id,v\nAnn,12.5\nBo,20.1\nCy,32.6\n";
    assert_string_equal(read_numbers_with("summary_rows: keep", contents), "12.5 20.1 32.6 ");
    assert_contains(read_numbers_with("summary_rows: skip", contents), "12.5 20.1 | 4: skipped");
    assert_contains(read_numbers_with("summary_rows: skip",
                                      TWO_ROWS "Osa,3.33,30\nc,1,1\nd,2,7\nOsa,3,8\nAll,6.33,38\n"),
                    "1 2.33 1 2 | 4: skipped 3 summary rows");
}

TEST(data_resembling_summary_rows_is_kept) {
    static const char *const cases[][2] = {
        {"id,v\na,1\nb,2\nc,3\n", "1 2 3 "},
        {"w,v\n7,1\n8,5\n,5\n", "1 5 5 "},
        {"id,v,w\na,1,1\nb,2,2\nAnn,,\n", "1 2 NA "},
        {"id,v\nAnn Lee,\nb,2\nBo Li,\n", "NA 2 NA "},
        {"id,v\nSport,30\nNews,50\nMedia,7\n", "30 50 7 "},
        {"id,v\nAnn,30\nBo,50\nMax,40\n", "30 50 40 | 4: the row 'Max...' is the sum or mean"},
        {"id,v\nPoor,1\nGood,3\nAverage,2\nBest,5\n", "1 3 2 5 "},
        {"id,v\nAir,20\nBlur,21\nSum 41,41\nU2,1\nYes,9\nZero,4\n", "20 21 41 1 9 4 "},
        {"id,v\na,0\na,1\ntotal,0\ntotal,1\nb,2\n", "0 1 0 1 2 "},
        {"id,v\n#ff0000,1\n#abcdef,2\nred,4\n", "1 2 4 "},
        {"id,v\na,1\n#9 Dream,2\n#N/A,3\nb,4\n", "1 2 3 4 "},
        {"t,v\n2013-01-04 17:00,1\n2013-01-04 17:30,\n", "1 NA "},
        {"id,t,v\nAnn,10:00,1.25\nBo,10:00,2.5\nCy,10:00,3.75\n", "1.25 2.5 3.75 "},
    };
    assert_cases("", "", cases, EBB_COUNT(cases));
}

TEST(every_skipped_row_is_reported) {
    assert_string_equal(
        read_numbers_with("", "Title\n\nid,v\n-,[kWh]\na,1\n# c\nid,v\nb,2\n# d,\n"),
        "1 2 | 1: skipped 1 title row: 'Title...'"
        "| 7: skipped 1 repeated header row: 'id...'"
        "| 4: skipped 1 unit row: '-...'"
        "| 6: skipped 2 comment rows, first: '# c...'");
}

TEST(reader_without_a_run_logs_skipped_rows) {
    const char *path = write_test_file("towns.csv", "id,v\nm1,1.25\nm2,7.5\nm3,3.1\nSumme,11.85\n");
    const int log_fd = memfd_create("log", MFD_CLOEXEC);
    const int saved_stderr = dup(STDERR_FILENO);
    require_that(log_fd >= 0 && saved_stderr >= 0, "memfd_create or dup failed");
    struct ebb_error error;
    struct ebb_csv *csv = ebb_csv_open(path, NULL, &error);
    assert_non_null(csv);
    size_t row_count = 0;
    while (ebb_csv_next(csv, &error)) {
        row_count++;
    }
    dup2(log_fd, STDERR_FILENO);
    ebb_csv_close(csv);
    dup2(saved_stderr, STDERR_FILENO);
    assert_int_equal(row_count, 3);
    assert_string_equal(ebb_read_descriptor(get_test_arena(), log_fd),
                        "towns.csv:5: skipped 1 summary row: 'Summe...'\n");
    close(saved_stderr);
    close(log_fd);
}

/* Tables with word labels are the hardest case, since only the arithmetic marks a summary. */
TEST(random_tables_lose_no_data_row_and_keep_no_total) {
    constexpr size_t TABLE_COUNT = 600;
    struct ebb_random random = ebb_random_stream(1, "tables", 0);
    size_t false_rejection_count = 0;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        struct ebb_text contents = {.arena = get_test_arena()};
        const uint32_t row_count = 3 + ebb_random_below(&random, 40);
        const uint32_t bound = (uint32_t[]){3, 10, 100, 10000}[table % 4];
        uint32_t sums[2] = {};
        ebb_text_add(&contents, "name,v,w\n");
        for (uint32_t row = 0; row < row_count; row++) {
            const uint32_t v = 1 + ebb_random_below(&random, bound);
            const uint32_t w = table % 8 < 4 ? 1 + ebb_random_below(&random, bound) : 0;
            ebb_text_add(&contents, "x%c%c,%u,%u\n", 'a' + row / 26, 'a' + row % 26, v, w);
            sums[0] += v;
            sums[1] += w;
        }
        const char *output = read_numbers_with("", ebb_text_string(&contents));
        require_that(strstr(output, "skipped") == NULL, "%s", ebb_text_string(&contents));
        false_rejection_count += strstr(output, "may not be data") != NULL;
        ebb_text_add(&contents, "Kokku,%u,%u\n", sums[0], sums[1]);
        output = read_numbers_with("", ebb_text_string(&contents));
        require_that(strstr(output, "Kokku") != NULL || strstr(output, "may not be data") != NULL,
                     "%s", ebb_text_string(&contents));
    }
    print_message("%zu of %zu tables falsely rejected\n", false_rejection_count, TABLE_COUNT);
    assert_in_range(false_rejection_count, 0, TABLE_COUNT / 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(certain_summary_rows_are_skipped_with_an_info_message),
        cmocka_unit_test(ambiguous_rows_are_rejected_unless_an_option_decides),
        cmocka_unit_test(data_resembling_summary_rows_is_kept),
        cmocka_unit_test(every_skipped_row_is_reported),
        cmocka_unit_test(reader_without_a_run_logs_skipped_rows),
        cmocka_unit_test(random_tables_lose_no_data_row_and_keep_no_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
