#!/usr/bin/env bash
# Usage: count_tests.sh BUILD_EVENTS_JSON | JUNIT.xml
#
# Prints how many test cases passed and how many failed in one JUnit report or one `bazel test`.
# The build events name exactly that run's reports, whereas bazel-testlogs also holds earlier ones.
set -euo pipefail

# Prints the passed and failed cases of a JUnit report. Skipped and disabled cases are neither.
count_cases() {
  awk -v RS='<' '
    /^testcase[ >]/ { outcome[++cases] = /status="notrun"|result="skipped"/ ? "skipped" : "passed" }
    /^skipped[ >\/]/ { outcome[cases] = "skipped" }
    /^(failure|error)[ >\/]/ { outcome[cases] = "failed" }
    END {
      for (i in outcome) total[outcome[i]]++
      print total["passed"] + 0, total["failed"] + 0
    }' "$1"
}

if [[ $1 == *.xml ]]; then
  count_cases "$1"
  exit
fi

readonly report_pattern='"name":"test\.xml","uri":"file://([^"]+)"'
passed=0
failed=0
while IFS= read -r event; do
  case $event in
    '{"id":{"testResult":'*)
      cases_passed=0
      cases_failed=0
      if [[ $event =~ $report_pattern ]]; then
        printf -v report '%b' "${BASH_REMATCH[1]//%/\\x}"
        read -r cases_passed cases_failed < <(count_cases "$report")
      fi
      # A crash or a timeout need not leave a failed case behind.
      if [[ $event != *'"status":"PASSED"'* ]] && ((cases_failed == 0)); then
        cases_failed=1
      fi
      passed=$((passed + cases_passed))
      failed=$((failed + cases_failed))
      ;;
    '{"id":{"targetCompleted":'*)
      if [[ $event != *'"success":true'* && $event != *'"reason":"SKIPPED"'* ]]; then
        failed=$((failed + 1))
      fi
      ;;
  esac
done <"$1"
echo "$passed $failed"
