#!/bin/sh
# Learns one of several diagnoses from graded signs, and explains a case. Usage: run.sh [FILE LABEL]
# Without a file, the patients and their conditions are made up.
set -eu
holdback=${HOLDBACK_COMMAND:-$(dirname "$0")/../../build/holdback}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

data=${1:-$folder/patients.csv}
label=${2:-diagnosis}
[ $# -gt 0 ] || awk '
function grade(typical) { return int(rand() * 2.4 + (typical ? 1.5 : 0)) }
BEGIN {
    srand(1)
    split("allergy cold flu", conditions)
    print "patient_id,age,fever,cough,itching,aches,diagnosis"
    for (row = 1; row <= 600; row++) {
        k = 1 + int(rand() * 3)
        age = rand() < 0.05 ? "?" : 18 + int(rand() * 60)
        print row "," age "," grade(k == 3) "," grade(k > 1) "," grade(k == 1) "," grade(k == 3) "," conditions[k]
    }
}' >"$data"

"$holdback" train "$data" --label "$label" --task multiclass -o "$folder/diagnosis.hbk"
echo
head -n 4 "$data" | "$holdback" explain "$folder/diagnosis.hbk" - --top 3
