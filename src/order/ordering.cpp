#include "order/ordering.h"

namespace belay::order {

View Ordering::Export(Pipe pipe) {
  Clock token = Release(pipe);
  token[Pipe::kS] = Start(Pipe::kS);
  return Export(token);
}

View Ordering::Export(const Clock& token) {
  ++exports_;
  View view = views_[token.view()];
  view.Join(core_, token);
  return view;
}

Clock Ordering::Import(Pipe pipe, const View& incoming) {
  // A round trip through another core also orders this core's own pipes.
  Clock token = incoming.Of(core_);
  token.view() = Extend(known(pipe).view(), incoming);
  return token;
}

int32_t Ordering::JoinViews(int32_t a, int32_t b) {
  const auto [earlier, later] = std::minmax(a, b);
  return bases_[later] == earlier ? later : Extend(later, views_[earlier]);
}

int32_t Ordering::Extend(int32_t base, const View& extra) {
  if (views_[base].Covers(extra)) return base;
  View joined = views_[base];
  joined.Join(extra);
  views_.push_back(std::move(joined));
  bases_.push_back(base);
  return static_cast<int32_t>(views_.size() - 1);
}

}  // namespace belay::order
