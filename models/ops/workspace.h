#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace zoo::ops {

/// CPU buffers that the steps of a search hand on to each other, so that only its first steps allocate.
class Workspace {
 public:
  /// While it lives, this thread's `scratch` draws on the workspace.
  class Use {
   public:
    explicit Use(Workspace& workspace);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    Workspace* _outer;
  };

 private:
  friend at::Tensor scratch(at::IntArrayRef shape, at::ScalarType type);

  std::vector<at::Tensor> _buffers;
};

/// As at::empty. Within a Workspace::Use, it is a buffer that nothing refers to any more, if there is one.
at::Tensor scratch(at::IntArrayRef shape, at::ScalarType type = at::kFloat);

}  // namespace zoo::ops
