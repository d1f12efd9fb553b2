#ifndef BERTH_CLI_LOGGING_H_
#define BERTH_CLI_LOGGING_H_

namespace berth {

// Sends glog to standard error, in its own form or as a JSON object a line. Call it once.
void StartLogging(bool json);

}  // namespace berth

#endif  // BERTH_CLI_LOGGING_H_
