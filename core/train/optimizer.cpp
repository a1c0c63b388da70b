#include "core/train/optimizer.h"

#include <ATen/ATen.h>

namespace zoo {
namespace {

/// What all the rules share: the weights, and decay that spares biases and gains.
class FlatOptimizer : public Optimizer {
 public:
  FlatOptimizer(const OptimizerSettings& settings, const Weights& weights)
      : _weights(weights),
        _matrices(values().narrow(0, 0, weights.matrix_size())),
        _matrix_gradient(gradient().narrow(0, 0, weights.matrix_size())),
        _decay(settings.rule == OptimizerSettings::Rule::AdamW ? settings.weight_decay : settings.l2) {}

  void name_state(NamedTensors& state) const override {
    for (const auto& [name, slot] : _slots) _weights.trainable().name_parts(slot, name + '/', state);
  }

 protected:
  const at::Tensor& values() const { return _weights.trainable().flat(); }
  const at::Tensor& gradient() const { return _weights.gradient(); }
  const std::vector<Weights::Stretch>& stretches() const { return _weights.stretches(); }

  /// A saved number per weight.
  at::Tensor add_slot(const std::string& name) { return _slots[name] = at::zeros_like(values()); }

  bool decays() const { return _decay > 0; }

  /// Lets the gradient through the gate, and adds the L2 penalty.
  void complete_gradient(const Gate& gate) const {
    gate.let_through(gradient());
    if (decays()) gate.add(_matrix_gradient, _matrices, _decay);
  }

  void shrink_matrices(double learning_rate, const Gate& gate) const {
    for (const Weights::Stretch& stretch : stretches()) {
      if (_decay == 0 || stretch.begin >= _weights.matrix_size()) break;
      const at::Tensor matrices = stretch.of(_matrices);
      gate.add(matrices, matrices, -learning_rate * stretch.rate_factor * _decay);
    }
  }

  /// Folds the gradient into `velocity`, and moves the weights by that.
  void follow(const at::Tensor& velocity, double momentum, double learning_rate, const Gate& gate) const {
    gate.add(velocity, velocity, momentum - 1);
    velocity.add_(gradient());
    for (const Weights::Stretch& stretch : stretches()) {
      gate.add(stretch.of(values()), stretch.of(velocity), -learning_rate * stretch.rate_factor);
    }
  }

 private:
  const Weights& _weights;
  at::Tensor _matrices;
  at::Tensor _matrix_gradient;
  double _decay;
  NamedTensors _slots;
};

class Sgd : public FlatOptimizer {
 public:
  Sgd(const OptimizerSettings& settings, const Weights& weights)
      : FlatOptimizer(settings, weights), _momentum(settings.momentum) {}

  void update(double learning_rate, const Gate& gate) override {
    complete_gradient(gate);
    follow(_velocity, _momentum, learning_rate, gate);
  }

 private:
  double _momentum;
  at::Tensor _velocity = add_slot("velocity");
};

class RmsProp : public FlatOptimizer {
 public:
  RmsProp(const OptimizerSettings& settings, const Weights& weights)
      : FlatOptimizer(settings, weights),
        _momentum(settings.momentum),
        _rho(settings.rho),
        _eps(at::full({}, settings.eps, values().options())) {}

  void update(double learning_rate, const Gate& gate) override {
    complete_gradient(gate);
    gate.add(_mean_square, _mean_square, _rho - 1);
    _mean_square.addcmul_(gradient(), gradient(), 1 - _rho);
    at::sqrt_out(_root, _mean_square).add_(_eps);
    gradient().div_(_root);
    follow(_velocity, _momentum, learning_rate, gate);
  }

 private:
  double _momentum;
  double _rho;
  at::Tensor _eps;
  at::Tensor _mean_square = add_slot("mean_square");
  at::Tensor _velocity = add_slot("velocity");
  at::Tensor _root = at::empty_like(values());
};

class Adam : public FlatOptimizer {
 public:
  Adam(const OptimizerSettings& settings, const Weights& weights)
      : FlatOptimizer(settings, weights),
        _is_decoupled(settings.rule == OptimizerSettings::Rule::AdamW),
        _beta1(settings.beta1),
        _beta2(settings.beta2),
        _eps(settings.eps) {}

  void update(double learning_rate, const Gate& gate) override {
    // Without a penalty, the one kernel also clips the gradient and heeds the gate.
    const bool has_penalty = decays() && !_is_decoupled;
    if (has_penalty) {
      complete_gradient(gate);
    } else {
      shrink_matrices(learning_rate, gate);
    }
    gate.add(_steps, _one);
    for (const Weights::Stretch& stretch : stretches()) {
      at::_fused_adam_({stretch.of(values())}, {stretch.of(gradient())}, {stretch.of(_mean)},
                       {stretch.of(_mean_square)}, {}, {_steps}, learning_rate * stretch.rate_factor, _beta1,
                       _beta2, /*weight_decay=*/0, _eps, /*amsgrad=*/false, /*maximize=*/false,
                       has_penalty ? std::nullopt : gate.divisor(), gate.found_inf());
    }
  }

  void name_state(NamedTensors& state) const override {
    FlatOptimizer::name_state(state);
    state["adam_steps"] = _steps;
  }

 private:
  bool _is_decoupled;
  double _beta1;
  double _beta2;
  double _eps;
  at::Tensor _mean = add_slot("mean");
  at::Tensor _mean_square = add_slot("mean_square");
  at::Tensor _steps = at::zeros({}, values().options());
  at::Tensor _one = at::ones({}, values().options());
};

}  // namespace

std::unique_ptr<Optimizer> make_optimizer(const OptimizerSettings& settings, const Weights& weights) {
  if (settings.rule == OptimizerSettings::Rule::Sgd) return std::make_unique<Sgd>(settings, weights);
  if (settings.rule == OptimizerSettings::Rule::RmsProp) return std::make_unique<RmsProp>(settings, weights);
  return std::make_unique<Adam>(settings, weights);
}

}  // namespace zoo
