#include "csv/common.h"

#include <ebbsim/csv.h>
#include <ebbsim/random.h>

#include <glob.h>
#include <time.h>
#include <unistd.h>

TEST(all_dialects_give_the_same_values) {
    static const char *const files[] = {
        "id,v\na,1.5\nb,-2\n",
        "\xEF\xBB\xBFv,id\r\n1.5,a\r\n-2,b",
        "id,v\ra,1.5\rb,-2\r",
        "id;V\na;1,5\nb;-2\n",
        "sep=;\nid;v\na;1,5\nb;-2\n",
        "id\tv\na, the first\t1,5\nb, the second\t-2\n",
        "id|v\na|1.5\nb|-2\n",
        "  id   v\n  a \t 1,5\n  b   -2 \n",
        "\"id\" , \" v \"\n\"a\n\"\"x\"\"\" , \"1,5\"\nb,  \u22122\u00A0\n",
        "Readings of \"today\"\n\nid,v\n\na,1.5\n,\nb,-2\n\n",
        "\"Raw\" readings,,\nExported,2024-01-01,\nid,v,w\na,1.5,\nb,-2,\n",
        "Readings, January\n\nid,v\na,1.5\nb,-2\n",
        "Readings, raw, January, 2013\nid,v\na,1.5\nb,-2\n",
        "Readings, 2013\nid,v\na,1.5\nb,-2\n",
        "id, v\na,1.5\nb,-2\n",
        "# v,id\n1.5,a\n-2,b\n",
        "\xEF\xBB\xBF\"id\",v\na,1.5\n\xEF\xBB\xBF\"id\",v\nb,-2\n",
        "# one, two\nid,v\na,1.5\n# a remark\nb,-2\n",
        "id,v,\n12\" disc,1.5,\nb,-2,\n",
        "id,v\na,1.5,\nb,-2,\n",
        ",v\n0,1.5\n1,-2\n",
        "id,v\na,1.5\nid,v\nb,-2\n",
        "id,v\na;b,15e-1\nc;d,-2.0\n",
        "id,v\n-,[kWh]\na,1.5\nb,-2\nTotal,-0.5\n",
        "Who,,,Reading\nid,a,b,_V\na,x,y,1.5\nb,x,y,-2\n",
        "id,v\na,1.5\ntotal,-2\n",
        "v\n1,5\n-2\n",
        "Readings\n\nv\n1.5\n-2\n",
    };
    for (size_t i = 0; i < EBB_COUNT(files); i++) {
        require_that(strcmp(read_numbers(files[i]), "1.5 -2 ") == 0, "%s\ngives %s", files[i],
                     read_numbers(files[i]));
    }
}

TEST(headerless_files_use_given_column_names) {
    const char *options = "header: [meter, slot, v]";
    assert_string_equal(read_numbers_with(options, "1 19501 0.5\n2  19502\t2\n"), "0.5 2 ");
    assert_string_equal(read_numbers_with(options, "a,b,c\n1,19501,0.5\n"),
                        "0.5 | 1: skipped 1 title row: 'a...'");
    assert_string_equal(read_numbers_with(options, "a,x,NA\nb,y,2\n"), "NA 2 ");
    assert_contains(read_numbers_with(options, "1 19501\n2 19502 2\n"), ":1: expected 3");
}

TEST(header_is_selected_by_line_or_expected_column) {
    assert_string_equal(read_numbers_with("", ",Logger 7,Logger 7\n,Clock,Energy\nid,t,v\na,1,2\n"),
                        "2 | 1: skipped 2 title rows, first: 'Logger 7...'");
    assert_contains(read_numbers_with("header: 3", "v,w\n1,2\nw,v\n3,4\n"), "4 | 1: skipped 2");
    assert_contains(read_numbers_with("header: 301", ebb_format(get_test_arena(), "%si;v\na;1,5\n",
                                                                repeat_text("", "x,1\n", 300))),
                    "1.5 | 1: skipped 300");
    assert_contains(read_numbers_with("header: 2", "i,v\n\na,1\n"), "no row starts there");
    assert_contains(read_numbers_with("header: 0", "i,v\na,1\n"), "a line number from 1");
}

TEST(data_row_is_not_taken_for_header) {
    assert_contains(read_numbers("2021-05-14 10:00:01.5 1 19.5\n2021-05-14 10:00:31.5 2 19.6\n"),
                    "list the names in `header`");
    assert_contains(read_texts_with("", "v,1.5\nw,2\n"), "is read as the header, but resembles");
    assert_string_equal(read_numbers_with("", "v,00:00,00:30\n1,2,3\n"), "1 ");
}

TEST(r_row_names_form_an_unnamed_column) {
    assert_string_equal(read_numbers("\"v\" \"w\"\n\"1\" 1.5 7\n\"2\" -2 8\n"), "1.5 -2 ");
    assert_string_equal(read_numbers("\"v\",\"w\"\n\"1\",1,7\n\"2\",2,8\n"), "1 2 ");
    assert_string_equal(read_numbers("\"w\"\t\"v\"\n\"x\"\t1\t7\n\"y\"\t2\t8\n"), "7 8 ");
    assert_contains(read_numbers("\"i\",\"v\"\n\"a\",1,5\n\"b\",2,5\n"), "expected 2 cells");
    assert_contains(read_numbers("v\tw\n1\t5\t7\n2\t6\t8\n"), "list all names in `header`");
}

TEST(encodings_are_converted_or_rejected) {
    const char *latin1 = "v,w\nBonn,3\nK\xF6ln,4\n";
    assert_contains(read_texts_with("", latin1), ":3: the line is not valid UTF-8; set `encoding`");
    assert_string_equal(read_texts_with("encoding: latin1", latin1), "Bonn Köln ");
    assert_contains(read_texts_with("encoding: ascii", latin1), ":3: the line is not valid ascii");
    assert_contains(read_texts_with("encoding: latin0x", latin1), "unknown `encoding`");
    /* Two-byte characters straddle the boundaries of the read buffers. */
    const char *large = repeat_text("v\n", "äö\n", 40000);
    const char *expected = repeat_text("", "äö ", 40000);
    assert_true(strcmp(read_texts_with("", large), expected) == 0);
    assert_true(strcmp(read_texts_with("encoding: utf-8", large), expected) == 0);
    write_test_file("utf8.csv", "v\tw\r\nKöln\t1\r\n");
    execute_program(ARGV("iconv", "-f", "utf-8", "-t", "utf-16", "-o", "utf16.csv", "utf8.csv"));
    assert_string_equal(read_file_column("encoding: utf-16", "utf16.csv", format_text), "Köln ");
    assert_contains(read_file_column("", "utf16.csv", format_text), "set `encoding`");
}

TEST(gzip_files_are_decompressed) {
    write_test_file("large.csv", repeat_text("i;v\n", "K\xF6ln;1,5\n", 20000));
    assert_int_equal(execute_program(ARGV("gzip", "large.csv")).status, 0);
    assert_true(strcmp(read_file_column("encoding: latin1", "large.csv.gz", format_number),
                       repeat_text("", "1.5 ", 20000)) == 0);
    assert_int_equal(truncate(get_test_path("large.csv.gz"), 100), 0);
    assert_contains(read_file_column("encoding: latin1", "large.csv.gz", format_number),
                    "the file is truncated");
}

TEST(equivalent_unicode_cells_are_equal) {
    assert_string_equal(
        read_texts_with("", "v\u00A0,w\nKo\u0308ln\u00A01,1\n\u3000Köln 1\u200B,2\n"),
        "Köln 1 Köln 1 ");
    assert_string_equal(read_numbers("i;v\na;1\u202F234,5\nb;2\u00A0000\n"), "1234.5 2000 ");
}

TEST(result_tables_are_read_verbatim) {
    struct ebb_error error;
    const char *path = write_test_file("result.csv", "k,1\n#a\u00A0,1.5\nk,1\nTotal,2.5\n");
    struct ebb_csv *csv = ebb_csv_open_result(path, &error);
    static const char *const labels[] = {"#a\u00A0", "k", "Total"};
    for (size_t i = 0; i < EBB_COUNT(labels); i++) {
        assert_true(ebb_csv_next(csv, &error));
        assert_string_equal(ebb_csv_text(csv, 0), labels[i]);
    }
    ebb_csv_close(csv);
}

TEST(missing_values_are_not_numbers) {
    assert_string_equal(read_numbers("i,v\n1,\n2,NA\n3, None\n4,null\n5,NaN\n6,unavailable\n"),
                        "NA NA NA NA NA NA ");
    assert_string_equal(
        read_numbers_with("missing: [-999, offline]", "i,v\n1,-999.0\n2,Offline\n3,-99\n"),
        "NA NA -99 ");
}

TEST(thousands_separator_is_inferred_from_file) {
    static const char *const cases[][2] = {
        {"i;v\na;1.234\nb;2,5\nc;1.234.567,5\n", "1234 2.5 1234567.5 "},
        {"i;v\na;1,234\nb;2,5\n", "1.234 2.5 "},
        {"i,v\na,\"1,234\"\nb,2.5\nc,1 000\n", "1234 2.5 1000 "},
        {"i,v\na,1.234\nb,7\n", "1.234 7 "},
        {"w;v\n0,5;1.234\n", "1234 "},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_string_equal(read_numbers(cases[i][0]), cases[i][1]);
    }
    assert_contains(read_numbers("i,v\na,\"1,234\"\nb,7\n"),
                    ":2: column 'v': '1,234' may be 1.234 or");
    assert_contains(read_numbers("i;v\na;1.234\nb;987\n"), "may be 1.234 or 1234");
    assert_contains(read_numbers("i;v\na;1.234\nb;1.5\nc;2,5\n"), "may be");
}

TEST(errors_report_line_and_column) {
    assert_contains(read_numbers("i,v\n\"a\nb\",1\n\nc,12 kg\n"),
                    "é.csv:5: column 'v': expected a number, found '12 kg'");
    assert_contains(read_numbers("i,v\na,1e999\n"), "expected a number");
    assert_contains(read_numbers("i,v\na,1.2.3\n"), "expected a number");
    assert_contains(read_numbers("i,v\na,1,5\nb,2,5\n"), ":2: expected 2 cells");
    assert_contains(read_numbers("i,v,w\na,1,2\nb,2\n"), ":3: expected 3 cells");
    assert_contains(read_numbers("i,v\na,1\n\"b,2\nc,3\n\"d\",4\n"), ":3: cell 1 opens a quote");
    assert_contains(read_numbers("i,v\na,1\nb,\"2\n"), ":3: cell 2 opens a quote");
    assert_contains(read_numbers("index,vv\na,1\n"), "no column 'v'; did you mean 'vv'?");
    assert_contains(read_numbers("v,v\n1,2\n"), "columns 1 and 2 are both named");
    assert_contains(read_numbers("1,2\n3,4\n"), "expected a header");
    assert_contains(read_numbers(" \n\n"), "the file is empty");
    struct ebb_error error;
    assert_null(ebb_csv_open(EBB_PROGRAM, NULL, &error));
    assert_contains(error.message, "not UTF-8 text");
    assert_null(ebb_csv_open(EBB_SOURCE, NULL, &error));
    assert_contains(error.message, "not a regular file");
}

TEST(numbers_agree_with_strtod) {
    struct ebb_random random = ebb_random_stream(1, "numbers", 0);
    struct ebb_text file = {.arena = get_test_arena()};
    struct ebb_text expected = {.arena = get_test_arena()};
    ebb_text_add(&file, "i,v\r\n");
    for (int i = 0; i < 20000; i++) {
        const double value = ldexp(ebb_random_uniform(&random) - 0.5, i % 90 - 20);
        const char *text =
            ebb_format(get_test_arena(), i % 5 == 0 ? "%.*e" : "%.*f", i % 19, value);
        ebb_text_add(&file, "%d,%s\r\n", i, text);
        ebb_text_add(&expected, "%s ", ebb_digits(strtod(text, NULL)).text);
    }
    assert_true(strcmp(read_numbers(ebb_text_string(&file)), ebb_text_string(&expected)) == 0);
}

TEST(times_agree_with_the_c_library) {
    struct ebb_random random = ebb_random_stream(1, "times", 0);
    struct ebb_text file = {.arena = get_test_arena()};
    struct ebb_text expected = {.arena = get_test_arena()};
    ebb_text_add(&file, "i;v\n");
    for (int i = 0; i < 3000; i++) {
        const time_t timestamp = (time_t)(ebb_random_uniform(&random) * 3e9);
        struct tm parts;
        gmtime_r(&timestamp, &parts);
        char texts[6][64];
        strftime(texts[0], sizeof texts[0], "%Y-%m-%dT%H:%M:%SZ", &parts);
        strftime(texts[1], sizeof texts[1], "%m/%d/%Y %I:%M:%S %p", &parts);
        strftime(texts[2], sizeof texts[2], "%a, %d %b %Y %H:%M:%S GMT", &parts);
        strftime(texts[3], sizeof texts[3], "%B %d, %Y %H:%M:%S", &parts);
        strftime(texts[4], sizeof texts[4], "%Y%m%dT%H%M%S", &parts);
        strftime(texts[5], sizeof texts[5], "%Y/%m/%d %H:%M:%S.000", &parts);
        ebb_text_add(&file, "%d;%s\n", i, texts[i % 6]);
        ebb_text_add(&expected, "%ld ", timestamp);
    }
    assert_true(strcmp(read_times(ebb_text_string(&file)), ebb_text_string(&expected)) == 0);
}

TEST(numeric_timestamp_formats_are_detected) {
    static const char *const timestamps[] = {"201301041730",        "20130104173000",
                                             "1357320600000",       "1357320600000000",
                                             "1357320600000000000", "1357320600",
                                             "04.01.2013 17.30.00", "04/Jan/2013:17:30:00 +0000"};
    for (size_t i = 0; i < EBB_COUNT(timestamps); i++) {
        assert_string_equal(read_times(ebb_format(get_test_arena(), "id,v\na,%s\n", timestamps[i])),
                            "1357320600 ");
    }
    assert_contains(read_times("v\n22:00\n23:00\n23:30\n00:00\n"), ":5: column 'v': '00:00' seems");
    assert_string_equal(read_times("v\n0:30\n1:00\n23:00\n0:00\n"), "1800 3600 82800 0 ");
    assert_contains(read_times("v\n5\n1357320600000\n"), "5 1357320600000 ");

    struct ebb_error error;
    double seconds = 0;
    struct ebb_csv *csv =
        ebb_csv_open(write_test_file("ms.csv", "Time (ms),v\n2500,1\n"), NULL, &error);
    assert_true(ebb_csv_next(csv, &error) && ebb_csv_time(csv, 0, &seconds, &error));
    assert_near(seconds, 2.5, 0);
    ebb_csv_close(csv);
}

TEST(date_order_is_inferred_from_column) {
    static const char *const cases[][2] = {
        {"i,v\na,02/01/1970\nb,13/01/1970\n", "86400 1036800 "},
        {"i,v\na,1/2/70\nb,1/13/70\n", "86400 1036800 "},
        {"i,v\na,02.01.1970\nb,2-Jan-70\nc,19700102\n", "86400 86400 86400 "},
        {"i,v\na,41278\nb,5\n", "41278 5 "},
        {"i,v\na,19700102\nb,12.5\n", "19700102 12.5 "},
        {"i,v\na,1970-01-01 02:00:00.25+01:00\nb,0:30\nc,\n", "3600.25 1800 NA "},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_string_equal(read_times(cases[i][0]), cases[i][1]);
    }
    assert_contains(read_times("i,v\na,41278\nb,41278.5\n"), "a spreadsheet's count of days");
    assert_contains(read_times("i,v\na,02/01/1970\n"), "may have the day or the month first");
    assert_contains(read_times("i,v\na,2013-02-29\n"), "expected a date or time");
    struct ebb_error error;
    double seconds = 0;
    assert_true(ebb_parse_time("2 January 1970", &seconds, &error));
    assert_near(seconds, 86400, 0);
    assert_false(ebb_parse_time("02/01/1970", &seconds, &error));
}

TEST(globs_types_and_rewinding) {
    struct ebb_error error;
    const char *path = write_test_file("a.csv", "HH_0,x[1],hh_1,id,id2\n0171,9223372036854775807,1."
                                                "0,89440000000000000001,9007199254740993.0\n");
    struct ebb_csv *csv = ebb_csv_open(path, NULL, &error);
    ebb_csv_columns columns = {};
    assert_true(ebb_csv_match(csv, "hh_*", get_test_arena(), &columns, &error));
    assert_true(ebb_csv_match(csv, "x[1]", get_test_arena(), &columns, &error));
    assert_false(ebb_csv_match(csv, "y*", get_test_arena(), &columns, &error));
    assert_int_equal(columns.count, 3);
    assert_memory_equal(columns.items, ((const size_t[]){0, 2, 1}), 3 * sizeof(size_t));
    for (int pass = 0; pass < 2; pass++) {
        struct ebb_csv_value values[3];
        struct ebb_csv_value long_id;
        assert_true(ebb_csv_next(csv, &error));
        for (size_t i = 0; i < 3; i++) {
            assert_true(ebb_csv_value(csv, i, &values[i], &error));
        }
        assert_true(values[0].leading_zero && values[0].integer == 171);
        assert_true(values[1].kind == EBB_CSV_INTEGER && values[1].integer == INT64_MAX);
        assert_true(values[2].kind == EBB_CSV_REAL && !values[2].leading_zero);
        assert_true(ebb_csv_value(csv, 3, &long_id, &error) && long_id.leading_zero);
        assert_true(ebb_csv_value(csv, 4, &long_id, &error) && long_id.leading_zero);
        assert_false(ebb_csv_next(csv, &error));
        ebb_csv_rewind(csv);
    }
    ebb_csv_close(csv);
}

/* No cell of these files spans lines, so each line but the header is a row. */
TEST(all_real_data_loads) {
    glob_t files;
    assert_int_equal(glob(ebb_format(get_test_arena(), "%s/../*/*.csv", require_data_file("gnfuv")),
                          0, NULL, &files),
                     0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t line_count = 0;
        for (const char *c = read_test_file(files.gl_pathv[i]); *c != '\0'; c++) {
            line_count += *c == '\n' || c[1] == '\0';
        }
        struct ebb_error error;
        struct ebb_csv *csv = ebb_csv_open(files.gl_pathv[i], NULL, &error);
        require_that(csv != NULL, "%s", error.message);
        size_t row_count = 0;
        for (; ebb_csv_next(csv, &error); row_count++) {
            for (size_t column = 0; column < ebb_csv_width(csv); column++) {
                struct ebb_csv_value value;
                require_that(ebb_csv_value(csv, column, &value, &error), "%s", error.message);
            }
        }
        require_that(error.status == EBB_OK, "%s", error.message);
        assert_int_equal(row_count + 1, line_count);
        ebb_csv_close(csv);
    }
    globfree(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_dialects_give_the_same_values),
        cmocka_unit_test(header_is_selected_by_line_or_expected_column),
        cmocka_unit_test(data_row_is_not_taken_for_header),
        cmocka_unit_test(r_row_names_form_an_unnamed_column),
        cmocka_unit_test(encodings_are_converted_or_rejected),
        cmocka_unit_test(gzip_files_are_decompressed),
        cmocka_unit_test(equivalent_unicode_cells_are_equal),
        cmocka_unit_test(result_tables_are_read_verbatim),
        cmocka_unit_test(headerless_files_use_given_column_names),
        cmocka_unit_test(missing_values_are_not_numbers),
        cmocka_unit_test(thousands_separator_is_inferred_from_file),
        cmocka_unit_test(errors_report_line_and_column),
        cmocka_unit_test(numbers_agree_with_strtod),
        cmocka_unit_test(times_agree_with_the_c_library),
        cmocka_unit_test(numeric_timestamp_formats_are_detected),
        cmocka_unit_test(date_order_is_inferred_from_column),
        cmocka_unit_test(globs_types_and_rewinding),
        cmocka_unit_test(all_real_data_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
