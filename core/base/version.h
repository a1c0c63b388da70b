#pragma once

namespace zoo {

const char* version();

}  // namespace zoo
