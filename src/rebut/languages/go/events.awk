# Shortens what `go test -json` prints, while it runs: all that rebut collects has to be masked, which is slow.
# The file $EVENTS gets a row for each result, and the output of what failed. `results.py` reads it.
# The file $AGAIN gets each package that a crash cut short, with a pattern for the tests that need not run again.

function field(name) {
    if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
    return unescaped(substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5))
}

function unescaped(text) {
    if (!index(text, "\\")) return text
    gsub(/\\\\/, "\001", text)
    gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\r/, "", text); gsub(/\\"/, "\"", text)
    gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\\u001b/, "\033", text)
    gsub("\001", "\\", text)
    return text
}

# These two keep whole lines, as a secret that is cut in two is not recognised.
function first(text, most) {
    if (length(text) <= most) return text
    return match(substr(text, 1, most), /.*\n/) ? substr(text, 1, RLENGTH) : ""
}

function last(text, most) {
    if (length(text) <= most) return text
    text = substr(text, length(text) - most)
    return index(text, "\n") ? substr(text, index(text, "\n") + 1) : ""
}

function row(sign, text) {
    if (package != named) print "@ " (named = package) >>events
    print sign " " text >>events
}

function keep(key, text) {
    if (key in crashed) {
        if (length(kept[key]) < 8000) kept[key] = kept[key] text
    } else if (text ~ /^(panic|fatal error): /) {
        crashed[key] = 1
        kept[key] = last(kept[key], 2000) text
    } else if (length(kept[key] = kept[key] text) > 8000) {
        kept[key] = first(kept[key], 2000) last(kept[key], 2000)
    }
}

function show(test,    key, rows, count, n) {
    key = package SUBSEP test
    if (!(key in kept)) return
    count = split(++shown > 40 ? first(kept[key], 500) : kept[key], rows, "\n")
    row(":", test)
    for (n = 1; n <= count; n++) if (n < count || rows[n] != "") { row("|", rows[n]); print rows[n] }
    delete kept[key]
}

function top(test) {
    sub(/\/.*/, "", test)
    return test
}

BEGIN {
    events = ENVIRON["EVENTS"]; again = ENVIRON["AGAIN"]
    signs["run"] = signs["cont"] = ">"; signs["pause"] = "<"
    signs["pass"] = "+"; signs["fail"] = "-"; signs["skip"] = "~"
}

!/^[{]"/ { print "! " $0 >>events; print; next }

{ action = field("Action"); package = field("Package"); test = field("Test") }

action == "build-output" { text = field("Output"); sub(/\n$/, "", text); print "! " text >>events; print text }

action == "output" {
    text = field("Output")
    if (test != "") latest[package] = test
    if (text ~ /^(PASS|FAIL)\n$/) ended[package] = 1
    else if (text ~ /^(ok  |FAIL|\?   )\t/ && test == "") printf "%s", text
    else if (text ~ /^ *--- FAIL: /) printf "%s", text
    else if (text !~ /^(=== [A-Z]+ | *--- (PASS|SKIP): |coverage: )/) keep(package SUBSEP test, text)
}

(action in signs) && test != "" {
    is_result = signs[action] !~ /[<>]/
    if (action == "fail") show(test)
    if (is_result) delete kept[package, test]
    if (is_result || test == top(test)) row(signs[action], test)
    if (is_result && test == top(test)) done[package] = done[package] "|" test
    if (test == top(test)) fflush(events)
}

(action in signs) && test == "" {
    if (action == "fail") {
        if (!(package in ended) && (package in latest)) {
            show(latest[package])
            row("^", latest[package])
            print package, done[package] "|" top(latest[package]) >>again
        }
        show("")
        if (field("FailedBuild") != "") row("?", field("FailedBuild"))
    }
    row(signs[action], "")
    fflush(events)
}
