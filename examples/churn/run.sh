#!/bin/sh
# Train a churn model on past customers, and choose whom of the others to send an offer.
# usage: run.sh [FOLDER]    HOLDBACK names the command
set -eu
here=$(dirname "$0")
holdback=${HOLDBACK:-$here/../../build/holdback}
out=${1:-$(mktemp -d)}
mkdir -p "$out"

# The first 3,333 customers play the past, and the rest play today.
head -n 3334 "$here/mlc_churn.csv" >"$out/past.csv"
sed '2,3334d' "$here/mlc_churn.csv" >"$out/today.csv"

echo "== How common is churn, and is it higher on the international plan?"
"$holdback" estimate "$out/past.csv" "mean(churn == 'yes')" \
    "count(churn and international_plan) / count(international_plan == 'yes')"

printf '\n== Train\n'
"$holdback" train "$out/past.csv" --label churn -o "$out/churn.model"

# Who left is known here, so --label can check the plan.
printf '\n== An offer costs 20, keeps 3 in 10 leavers, and a customer is worth 300\n'
"$holdback" campaign "$out/churn.model" "$out/today.csv" --cost 20 --value 300 --accept 0.3 \
    --label churn --keep state,churn -o "$out/contacts.csv"

printf '\n== The top of %s\n' "$out/contacts.csv"
head -n 6 "$out/contacts.csv"
