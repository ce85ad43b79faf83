# Turns a --help into a man page. The help has "Usage:" lines, paragraphs, items that are indented
# by two with two spaces before their text, and examples.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    sub(/^ +/, "", text)
    return "\\&" text
}

function enter(title) {
    if (title != heading)
        printf "%s.SH %s\n%s", is_verbatim ? ".fi\n" : "", title, title ~ VERBATIM ? ".nf\n" : ""
    heading = title
    is_verbatim = title ~ VERBATIM
}

BEGIN {
    VERBATIM = "SYNOPSIS|EXAMPLE"
    printf ".TH %s %s %s \"colld %s\" \"colld manual\"\n", toupper(name), section, date, version
    printf ".nh\n.ad l\n.SH NAME\n%s \\- %s\n", name, summary
}

/^$/ { after_gap = 1; next }

sub(/^Usage:/, "") { enter("SYNOPSIS"); print escape($0); next }
sub(/^Examples?:/, "") { enter("EXAMPLE"); if (NF) print escape($0); next }
is_verbatim && /^ / { print escape($0); next }

/^  [^ ]/ {
    enter(/^  -/ || heading == "OPTIONS" ? "OPTIONS" : "COMMANDS")
    sub(/^  /, "")
    gap = index($0 "  ", "  ")
    printf ".TP\n\\fB%s\\fR\n%s\n", escape(substr($0, 1, gap - 1)), escape(substr($0, gap))
    after_gap = 0
    next
}

/^[^ ]/ {
    if (heading == "SYNOPSIS")
        enter("DESCRIPTION")
    else if (after_gap && heading != "DESCRIPTION" && heading != "NOTES")
        enter("NOTES")
    else if (after_gap)
        print ".PP"
}

{ print escape($0); after_gap = 0 }

END {
    enter("\"SEE ALSO\"")
    gsub(/ /, ", ", see_also)
    print escape(see_also)
}
