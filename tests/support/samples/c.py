"""C with make, and C++ with CMake."""

import shutil

from samples import Edit, Sample

TILL = """
    #include "till.h"

    int total(const int *prices, int count) {
        int sum = 0;
        for (int n = 0; n < count; n++) sum += prices[n];
        return sum;
    }

    int mean(const int *prices, int count) {
        return count ? total(prices, count) / count : NO_MEAN;
    }
"""
HEADER = """
    #define PRICES 2
    int total(const int *prices, int count);
    int mean(const int *prices, int count);
"""
TESTS = """
    #include <assert.h>
    #include <stdio.h>
    #include "till.h"

    static const int prices[] = {2, 4};

    static void test_total(void) {
        printf("%s 1 - total\\n", total(prices, PRICES) == 6 ? "ok" : "not ok");
    }

    static void test_mean(void) {
        assert(mean(prices, PRICES) > 0);
        puts("ok 2 - mean");
    }

    int main(void) {
        puts("1..2");
        test_total();
        test_mean();
        return total(prices, PRICES) != 6;
    }
"""
MAKE = {
    ".gitignore": "*.o\n/till\n/run_tests\n",
    "Makefile": (
        b"CFLAGS = -O2 -Wall -Werror -Iinclude -DNO_MEAN=-1\n"
        b"till: src/main.o src/till.o\n\t$(CC) -o $@ $^\n"
        b"run_tests: tests/test_till.o src/till.o\n\t$(CC) -o $@ $^\n"
        b"test: run_tests\n\t./run_tests\n"
        b".PHONY: test\n"
    ),
    "include/till.h": HEADER,
    "src/till.c": TILL,
    "src/main.c": '#include "till.h"\n\nint main(void) {\n    return total(0, 0);\n}\n',
    "tests/test_till.c": TESTS,
}
CMAKE = {
    ".gitignore": "/build/\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(till CXX)
        option(TILL_BUILD_TESTS "Build the tests" OFF)
        option(TILL_TAX "Add the tax" OFF)
        add_library(till src/till.cpp)
        target_include_directories(till PUBLIC include)
        target_compile_definitions(till PUBLIC NO_MEAN=-1 $<$<BOOL:${TILL_TAX}>:TAX>)
        if(TILL_BUILD_TESTS)
          enable_testing()
          add_subdirectory(tests)
        endif()
    """,
    "include/till.h": HEADER,
    "src/till.cpp": TILL,
    "tests/CMakeLists.txt": """
        add_executable(test_till test_till.cpp)
        target_link_libraries(test_till till)
        add_test(NAME till COMMAND test_till)
    """,
    "tests/test_till.cpp": TESTS,
}
_SCRIPT = '#include <assert.h>\n#include "till.h"\n\nint main(void) {\n    assert(mean(0, 0) == NO_MEAN);\n}\n'


def _sample(name, programs, files, command, suffix):
    code, tests = f"src/till.{suffix}", f"tests/test_till.{suffix}"
    return Sample(
        name,
        all(map(shutil.which, programs)),
        files,
        lambda root, home: {},
        command,
        2,
        Edit(code, "int sum = 0;", "int sum = 0 % 1;"),
        Edit(code, "sum += prices[n]", "sum = prices[n]"),
        "total",
        Edit(tests, "    assert(mean(prices, PRICES) > 0);\n", ""),
        Edit(code, "count : NO_MEAN;", "count : count;"),
        suffix,
        _SCRIPT,
    )


SAMPLES = [
    _sample("make", ("cc", "make"), MAKE, "make test", "c"),
    _sample(
        "cmake",
        ("c++", "make", "cmake"),
        CMAKE,
        "cmake -S . -B build -DTILL_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build",
        "cpp",
    ),
]
