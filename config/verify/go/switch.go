// The switch of instrumented Go. What follows the package clause is added to each file that has mutants, with a number
// in place of the word File in each name. config/verify/warm/binaries/driver.cjs reads what it writes.
package oms

import (
	omsFileOS "os"
	omsFileStrconv "strconv"
	omsFileSync "sync"
	omsFileAtomic "sync/atomic"
)

const omsFileLastMutant = 0

var omsFileState struct {
	steps, mutant, limit int64
	hitsFile, stepsFile  string
	reached              [omsFileLastMutant + 1]int32
	once                 omsFileSync.Once
}

// The environment is read before a test can change it.
func init() { omsFileState.once.Do(omsFileLoad) }

func omsFileLoad() {
	state := &omsFileState
	state.mutant, _ = omsFileStrconv.ParseInt(omsFileOS.Getenv("OMS_MUTANT"), 10, 64)
	state.limit, _ = omsFileStrconv.ParseInt(omsFileOS.Getenv("OMS_HIT_LIMIT"), 10, 64)
	state.hitsFile, state.stepsFile = omsFileOS.Getenv("OMS_HITS"), omsFileOS.Getenv("OMS_STEPS")
}

func omsFileMutant() int64 {
	omsFileState.once.Do(omsFileLoad)
	if omsFileState.hitsFile == "" {
		panic("no mutant can reach this process")
	}
	omsFileStep()
	return omsFileState.mutant
}

func omsFileHit(id int64) {
	if omsFileAtomic.CompareAndSwapInt32(&omsFileState.reached[id], 0, 1) {
		omsFileAppend(omsFileState.hitsFile, id)
	}
}

// Nothing runs as a process ends, so the count is written each time that it doubles.
func omsFileStep() {
	steps := omsFileAtomic.AddInt64(&omsFileState.steps, 1)
	if omsFileState.limit > 0 && steps > omsFileState.limit {
		omsFileAppend(omsFileState.stepsFile, -1)
		omsFileOS.Exit(1)
	}
	if steps >= 1024 && steps&(steps-1) == 0 {
		omsFileAppend(omsFileState.stepsFile, steps)
	}
}

func omsFileAppend(path string, number int64) {
	file, _ := omsFileOS.OpenFile(path, omsFileOS.O_WRONLY|omsFileOS.O_APPEND|omsFileOS.O_CREATE, 0600)
	file.WriteString(omsFileStrconv.FormatInt(number, 10) + "\n")
	file.Close()
}
