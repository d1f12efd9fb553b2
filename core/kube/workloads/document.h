#ifndef BERTH_CORE_KUBE_WORKLOADS_DOCUMENT_H_
#define BERTH_CORE_KUBE_WORKLOADS_DOCUMENT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "google/protobuf/struct.pb.h"

namespace berth {

// A Kubernetes object of a kind that has no message, from a file or from the API server.
class Document {
 public:
  // The keys that lead to a field. The key of a list's item is its position.
  using Path = std::vector<std::string>;

  virtual ~Document() = default;

  // Nothing if the field is absent or null. Empty for a list or a mapping.
  virtual std::optional<std::string> Text(const Path& path) const = 0;
  // A list's are in order, and a mapping's are sorted.
  virtual std::vector<std::string> Keys(const Path& path) const = 0;
  // Fills an empty message, and drops the keys that it lacks. An absent field leaves it empty.
  virtual absl::Status Fill(const Path& path, google::protobuf::Message& message) const = 0;
};

// `object` must outlive it.
class StructDocument final : public Document {
 public:
  explicit StructDocument(const google::protobuf::Struct& object) : object_(object) {}

  std::optional<std::string> Text(const Path& path) const override;
  std::vector<std::string> Keys(const Path& path) const override;
  absl::Status Fill(const Path& path, google::protobuf::Message& message) const override;

 private:
  const google::protobuf::Value& At(const Path& path) const;

  const google::protobuf::Struct& object_;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_DOCUMENT_H_
