#!/bin/bash
# Usage: manual.sh PROGRAM
# Prints the man page. What it says of each command is that command's --help.
set -euo pipefail

program=$1

# Turns a help text into roff: two columns become a tagged list, and the example stays as it is.
to_roff() {
    sed -E '
        s/\\/\\e/g; s/-/\\-/g; s/\x27/\\(aq/g; s/^\./\\\&./
        /^Examples?:$/,$ {
            s/^Examples?:$/.PP\n&/
            s/^  (.*)/.RS 4\n.EX\n\1\n.EE\n.RE/
            b
        }
        s/\x60([^\x60]*)\x60/\\fB\1\\fP/g
        s/^Usage: (.*)/\\fB\1\\fP/
        s/^$/.PP/
        s/^  ([^ ]+( [^ ]+)?) {2,}(.*)/.TP\n\\fB\1\\fP\n\3/
        s/^ +//
        s/^[A-Z][a-z ]*:$/.PP\n&/
    ' | uniq
}

cat <<END
.TH HALFOPEN 1 "" "$("$program" --version)" "User Commands"
.nr HY 0
.nh
.ad l
.SH NAME
halfopen \- simulate timeouts, retries, circuit breakers, bulkheads and fallbacks
.SH SYNOPSIS
\fBhalfopen\fP \fICOMMAND\fP [\fIOPTION\fP]...
.SH DESCRIPTION
An experiment is a YAML file that describes servers, providers and their faults, traffic, and the
policies that guard each call. halfopen simulates it and reports what each policy does to success,
latency and load. The same file and seed always give the same results.
END
"$program" --help | sed -n '/^Commands:/,$p' | to_roff

echo ".SH COMMANDS"
for command in $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS $command"
    "$program" "$command" --help | to_roff
done

cat <<'END'
.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is set and not empty, nothing is coloured. Output to a pipe or a file never is.
.SH FILES
These are under the prefix that halfopen was installed in.
.TP
.I share/halfopen/experiments/
The shipped studies, which \fBhalfopen init\fP also prints.
.TP
.I share/doc/halfopen/
The manual. Begin with \fIdocs/tutorial.md\fP.
END
