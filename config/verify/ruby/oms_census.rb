# Loaded into every Ruby process of a check. It listens to RSpec, Minitest and test-unit, and changes nothing that they print.
module OmsCensus
  @tests = []

  class << self
    # Programs that the tests start are no part of the census, so they do not get the variable.
    def start
      folder = ENV.delete("OMS_REPORTS") or return
      @report = File.join(folder, "ruby-#{Process.pid}")
      @pid = Process.pid
      File.write("#{@report}.started", "")
    end

    def add(file, names, status)
      name = names.map { |part| part.to_s.dup.force_encoding("UTF-8").scrub }.reject(&:empty?).join(" > ")
      @tests << { file: file ? File.expand_path(file) : "", name: name, status: status }
    end

    def add_method(class_name, name, file, status)
      # Minitest numbers the examples of a spec, so a new one would rename those after it.
      add(file, [class_name, name.to_s.sub(/\Atest_\d{4}_/, "")], status)
    end

    def finish
      return unless @pid == Process.pid
      require "json"
      File.write("#{@report}.json", JSON.generate(tests: @tests))
    end
  end

  module RSpecReporter
    def start(*)
      OmsCensus.start
      super
    end

    def finish(*)
      examples.each do |example|
        status = example.execution_result.status or next
        # An example with no description of its own is described by its last expectation, which may not be reached.
        title = example.metadata[:description_args].join(" ")
        names = example.example_group.parent_groups.reverse.map(&:description) << (title.empty? ? "an example" : title)
        OmsCensus.add(example.metadata[:rerun_file_path], names, status == :pending ? "skipped" : status.to_s)
      end
      OmsCensus.finish
      super
    end
  end

  module MinitestReporter
    def start
      OmsCensus.start
      super
    end

    def record(result)
      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      file = result.source_location.first if result.respond_to?(:source_location)
      OmsCensus.add_method(result.respond_to?(:klass) ? result.klass : result.class.name, result.name, file, status)
      super
    end

    def report
      OmsCensus.finish
      super
    end
  end

  module TestUnitMediator
    def run(*)
      OmsCensus.start
      faults = []
      add_listener(Test::Unit::TestResult::FAULT) { |fault| faults << fault unless fault.label == "Notification" }
      add_listener(Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        failed = faults.any? { |fault| %w[Failure Error].include?(fault.label) }
        file = test.method(test.method_name).source_location&.first
        OmsCensus.add_method(test.class.name, test.local_name, file, failed ? "failed" : faults.empty? ? "passed" : "skipped")
        faults.clear
      end
      super.tap { OmsCensus.finish }
    end
  end

  HOOKS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
  }.freeze
  NAME = Module.instance_method(:name)

  # Loading a runner here would choose its version before Bundler does, so each is hooked when it is defined.
  TracePoint.new(:end) do |point|
    hook = HOOKS[NAME.bind(point.self).call]
    point.self.prepend(hook) if hook
  end.enable
end
