#!/bin/sh
# Learns to tell spam from raw text. Usage: run.sh [FILE]
# FILE has no header, and a label, a tab and a message on each line, as the SMS Spam Collection
# does. Without it, the messages are made up.
set -eu
holdback=${HOLDBACK_COMMAND:-$(dirname "$0")/../../build/holdback}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

data=${1:-$folder/messages.tsv}
[ $# -gt 0 ] || awk 'BEGIN {
    srand(1)
    plain = split("are you home yet see me at lunch call later sorry running late thanks ok free tonight", usual)
    loud = split("WIN FREE prize claim now call txt 80082 cash urgent offer £500", selling)
    for (row = 0; row < 1500; row++) {
        spam = rand() < 0.15
        message = ""
        for (left = 5 + int(rand() * 10); left > 0; left--)
            message = message " " (rand() < (spam ? 0.5 : 0.03) ? selling[1 + int(rand() * loud)] : usual[1 + int(rand() * plain)])
        print (spam ? "spam" : "ham") "\t" substr(message, 2)
    }
}' >"$data"

"$holdback" train "$data" --no-header --label c1 --positive spam -o "$folder/spam.hbk"
echo
"$holdback" inspect "$folder/spam.hbk"
echo
printf 'c2\nURGENT claim your FREE cash prize now txt 80082\nsorry running late see you at lunch\n' |
    "$holdback" predict "$folder/spam.hbk" - --keep c2
