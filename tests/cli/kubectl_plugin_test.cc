// With a script in place of kubectl. tests/e2e has the real one.

#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

// The script is the only program on the plugin's PATH.
ShellResult WithKubectl(std::string_view script, std::string_view commands) {
  WriteTestFile("kubectl", absl::StrCat("#!/bin/sh\necho \"$*\" >>calls\n", script));
  return Shell(absl::StrCat(R"sh(
    chmod +x kubectl && rm -f calls && ln -sf "$(type -P berth)" kubectl-berth
    plugin() { PATH=$PWD ./kubectl-berth "$@"; }
    )sh",
                            commands));
}

TEST(KubectlPlugin, AsksTheLeaderThroughATunnelThatEndsWithIt) {
  const ShellResult result = WithKubectl(R"sh(
    if [ "$2" = get ]; then printf berth-7_0a1b; exit; fi
    echo $$ >tunnel && echo "Forwarding from $INSPECTOR -> 50052" && exec /bin/sleep 600)sh",
                                         R"sh(
    : >log
    berth serve --listen unix:berth.sock --inspector-listen 127.0.0.1:0 2>log &
    until grep -q 'listening on' log; do kill -0 $! || exit; sleep 0.05; done
    export INSPECTOR=$(grep -o '127.0.0.1:[0-9]*' log)
    plugin ping --lease gpu/pool-a --context staging
    kill $! && wait $! && cat calls && test ! -e /proc/$(<tunnel))sh");
  EXPECT_THAT(result, FieldsAre(0,
                                "pod gpu/berth-7 answers, and waits for a whole snapshot\n"
                                "--namespace=gpu get leases.coordination.k8s.io/pool-a "
                                "--output=jsonpath={.spec.holderIdentity} --context=staging\n"
                                "--namespace=gpu port-forward --address=127.0.0.1 pod/berth-7 "
                                ":50052 --context=staging\n",
                                ""));
}

TEST(KubectlPlugin, SaysWhichStepFailed) {
  EXPECT_THAT(WithKubectl("echo Forbidden >&2; exit 1", "plugin ping"),
              FieldsAre(1, "", AllOf(HasSubstr("Forbidden"), HasSubstr("Role berth-reader"))));
  EXPECT_THAT(WithKubectl("", "plugin ping"), Fails(1, "nobody holds the Lease"));
  EXPECT_THAT(WithKubectl(R"([ "$2" = get ] && printf gone_1)", "plugin ping"),
              Fails(1, "forward a port to the leader, pod berth-system/gone"));
  EXPECT_THAT(WithKubectl("", "rm kubectl; plugin ping"), Fails(1, "cannot run kubectl"));
}

TEST(KubectlPlugin, DoesNotWaitForTheChildOfAWrapper) {
  EXPECT_THAT(WithKubectl(R"sh(
    if [ "$2" = get ]; then printf berth-7_0a1b; exit; fi
    /bin/sleep 600 & echo $! >child; echo no port; wait)sh",
                          "plugin ping; code=$?; kill $(<child); exit $code"),
              Fails(1, "could not forward a port"));
}

TEST(KubectlPlugin, RefusesBadArguments) {
  EXPECT_THAT(WithKubectl("", "plugin ping --lease berth"), Fails(1, "write NAMESPACE/NAME"));
  EXPECT_THAT(WithKubectl("", "plugin ping --context a -f $EXAMPLES"), Fails(2, "excludes"));
  EXPECT_THAT(WithKubectl("", "plugin serve"), Fails(2, "see kubectl berth --help"));
}

}  // namespace
}  // namespace berth
