/*
 * Asks the real PCRE2 or RE2 whether patterns match.  Oracle.java does the same for Java.
 *
 *     oracle pcre|re2 <REQUESTS
 *
 * A request is a line: "C" forgets the subjects, and "S" and "P" are followed by text in
 * hexadecimal.  "S" adds a subject.  "P" prints "invalid", or else a character for each subject:
 * 1 if the pattern matches, 0 if not, and ? if the library gave up.  The first line printed is the
 * library's version.
 */
#define PCRE2_CODE_UNIT_WIDTH 8

#include <iostream>
#include <pcre2.h>
#include <re2/re2.h>
#include <string>
#include <vector>

using Subjects = std::vector<std::string>;

static std::string
decode(const std::string &line)
{
    std::string text;

    for (size_t i = 1; i < line.size(); i += 2)
        text += static_cast<char>(std::stoi(line.substr(i, 2), nullptr, 16));
    return text;
}

static std::string
ask_pcre(const std::string &pattern, const Subjects &subjects)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.c_str()), pattern.size(),
                                     PCRE2_UTF, &error, &offset, nullptr);

    if (!code)
        return "invalid";

    pcre2_match_data *data = pcre2_match_data_create(1, nullptr);
    pcre2_match_context *context = pcre2_match_context_create(nullptr);
    std::string answers;

    pcre2_set_match_limit(context, 1000000);
    for (const std::string &subject : subjects)
    {
        int status = pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(subject.c_str()),
                                 subject.size(), 0, 0, data, context);

        answers += status >= 0 ? '1' : status == PCRE2_ERROR_NOMATCH ? '0' : '?';
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return answers;
}

static std::string
ask_re2(const std::string &pattern, const Subjects &subjects)
{
    RE2 regex(pattern, RE2::Quiet);
    std::string answers;

    if (!regex.ok())
        return "invalid";
    for (const std::string &subject : subjects)
        answers += RE2::PartialMatch(subject, regex) ? '1' : '0';
    return answers;
}

int
main(int argc, char **argv)
{
    bool is_pcre = argc == 2 && std::string(argv[1]) == "pcre";
    Subjects subjects;

    std::cout << (is_pcre ? PCRE2_MAJOR * 100 + PCRE2_MINOR : 0) << '\n';
    for (std::string line; std::getline(std::cin, line);)
        if (line[0] == 'C')
            subjects.clear();
        else if (line[0] == 'S')
            subjects.push_back(decode(line));
        else
            std::cout << (is_pcre ? ask_pcre : ask_re2)(decode(line), subjects) << '\n';
}
