#pragma once

namespace {
// An explicit instantiation may name a private member. After one, member(Tag()) points to it.
template <typename Tag, auto Member> struct Expose {
  friend auto member(Tag) { return Member; }
};
} // namespace
