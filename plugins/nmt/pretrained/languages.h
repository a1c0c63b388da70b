#pragma once

#include <string>
#include <vector>

#include "zoo/text.h"

namespace zoo::nmt {

/// In the order of their ids.
inline std::vector<std::string> m2m100_languages() {
  return split(
      "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he "
      "hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl "
      "no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi "
      "yo zh zu",
      ' ');
}

/// For the catalogue, so by ISO 639's shortest codes and without their scripts.
inline std::vector<std::string> nllb_languages() {
  return split(
      "ace acm acq aeb af ajp ak am apc ar ars ary arz as ast awa ay az azb ba ban be bem bg bho bjn bm "
      "bn bo bs bug ca ceb cjk ckb crh cs cy da de dik dyu dz ee el en eo es et eu fa fi fj fo fon fr fur "
      "fuv ga gd gl gn gu ha he hi hne hr ht hu hy id ig ilo is it ja jv ka kab kac kam kbp kea kg ki kk "
      "km kmb kn ko kr ks ku ky lb lg li lij lmo ln lo lt ltg lua luo lus lv mag mai mg mi min mk ml mn "
      "mni mos mr ms mt my nb ne nl nn nso nus ny oc om or pa pag pap pl prs ps pt qu rn ro ru rw sa sat "
      "sc scn sd sg shn si sk sl sm sn so sq sr ss st su sv sw szl ta taq te tg th ti tk tl tn tpi tr ts "
      "tt tum tw tzm ug uk umb ur uz vec vi war wo xh yi yo yue zh zu",
      ' ');
}

}  // namespace zoo::nmt
