//! The choice between the GPU and the CPU.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;

use crate::query::RulesId;
use crate::{Adapter, Answer, Context, Cpu, Engine, Error, Gpu, GpuError, Method, Query, Reason};

/// Where queries are to be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Device {
    /// On the CPU. No GPU is opened.
    Cpu,
    /// On the GPU, or not at all.
    Gpu,
    /// On the GPU, unless there is a [`Reason`] for the CPU.
    Auto,
}

/// A GPU that is opened when it is first needed, and that clones use in turn. One that is missing or has failed stays so.
#[derive(Clone, Debug, Default)]
pub struct SharedGpu(Arc<Mutex<Option<Result<Gpu, GpuError>>>>);

impl From<Result<Gpu, GpuError>> for SharedGpu {
    fn from(gpu: Result<Gpu, GpuError>) -> Self {
        Self(Arc::new(Mutex::new(Some(gpu))))
    }
}

impl SharedGpu {
    /// Runs `work` on the GPU, with no more host threads than `cpu` has.
    fn with<T>(&self, cpu: &Cpu, work: impl FnOnce(&mut Gpu) -> Result<T, Error>) -> Result<T, Error> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let gpu = slot.get_or_insert_with(Gpu::open).as_mut().map_err(|error| error.clone())?;
        gpu.set_threads(cpu.get_max_threads());
        let result = work(gpu);
        if let Err(Error::Gpu(error)) = &result
            && error.is_permanent()
        {
            *slot = Some(Err(error.clone()));
        }
        result
    }
}

/// Answers on the GPU, and on the CPU whatever the GPU cannot. [`Answer::engine`] tells which did.
///
/// A query that is too much for the GPU sends all under the same rules on its grid to the CPU. After any other
/// failure, the CPU answers all that follow.
///
/// ```
/// use dungeon_bfs::{Cpu, Engine, Fallback, Reader};
///
/// let query = Reader::new(&b"1 1 3\nS.E\n"[..]).next().expect("one dungeon")?;
/// let answer = Fallback::new(Cpu::new()).solve(&query)?;
/// assert_eq!(answer.minutes(), Some(2));
/// if let Some(reason) = answer.reason_for_cpu() {
///     eprintln!("answered on the CPU: {reason}");
/// }
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Debug)]
pub struct Fallback {
    device: Device,
    cpu: Cpu,
    gpu: SharedGpu,
    /// What the GPU has refused: the queries under these rules, or under `None` all.
    refusals: Refusals,
}

type Refusals = HashMap<Option<RulesId>, Arc<Reason>>;

/// Selects the engine under [`Device::Auto`]: the GPU, unless this returns a reason for the CPU.
fn select_engine<'a>(query: &Query, is_batch: bool, refusals: &'a Refusals) -> Option<&'a Arc<Reason>> {
    static ANY_ANGLE: LazyLock<Arc<Reason>> = LazyLock::new(|| Reason::Gpu(GpuError::NoAnyAngle).into());
    static PAIRS: LazyLock<Arc<Reason>> = LazyLock::new(|| Reason::Pairs.into());
    match refusals.get(&None).or_else(|| refusals.get(&Some(query.rules_id()))) {
        None if query.is_at_any_angle() => Some(&ANY_ANGLE),
        None if is_batch && !query.wants.flood && query.method != Method::Wavefronts => Some(&PAIRS),
        refusal => refusal,
    }
}

impl Fallback {
    /// Uses the GPU that [`Gpu::new`] opens, if there is one.
    pub fn new(cpu: Cpu) -> Self {
        Self::on(Device::Auto, cpu, SharedGpu::default())
    }

    /// Uses the one of the two that `device` asks for.
    #[doc(hidden)]
    pub fn on(device: Device, cpu: Cpu, gpu: SharedGpu) -> Self {
        Self { device, cpu, gpu, refusals: Refusals::default() }
    }

    /// Gives back the CPU engine, with its threads.
    #[doc(hidden)]
    pub fn into_cpu(self) -> Cpu {
        self.cpu
    }

    /// Opens the GPU now, unless the CPU is to answer everything.
    ///
    /// # Errors
    /// [`Error::Gpu`], only under [`Device::Gpu`].
    #[doc(hidden)]
    pub fn open(&self) -> Result<Option<Adapter>, Error> {
        let open = || self.gpu.with(&self.cpu, |gpu| Ok(gpu.adapter().clone()));
        match self.device {
            Device::Cpu => Ok(None),
            Device::Gpu => open().map(Some),
            Device::Auto => Ok(open().ok()),
        }
    }

    /// Compiles some kernels that queries with the rules of `like` will need, and returns whether any was missing.
    /// Call it while the real grid is still being read.
    #[doc(hidden)]
    pub fn prepare(&self, like: &Query) -> bool {
        // What fails here fails again in the search.
        self.device != Device::Cpu && self.gpu.with(&self.cpu, |gpu| gpu.prepare(like)).unwrap_or(false)
    }
}

impl Engine for Fallback {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        self.search_into(queries, &mut [], context)
    }

    fn search_into(
        &mut self,
        queries: &[Query],
        fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        match self.device {
            Device::Cpu => return self.cpu.search_into(queries, fields, context),
            Device::Gpu => return self.gpu.with(&self.cpu, |gpu| gpu.search_into(queries, fields, context)),
            Device::Auto => {}
        }
        let Some(first) = queries.first() else { return Ok(Vec::new()) };
        let select = |query| select_engine(query, context.is_batch, &self.refusals);
        let reason = select(first);
        let together = &queries[..queries.iter().take_while(|query| select(query) == reason).count()];
        if reason.is_some() {
            let mut answers = self.cpu.search_into(together, fields, context)?;
            answers.iter_mut().for_each(|answer| answer.reason_for_cpu = reason.cloned());
            return Ok(answers);
        }
        match self.gpu.with(&self.cpu, |gpu| gpu.search_into(together, fields, context)) {
            Err(Error::Gpu(error)) => {
                self.refusals
                    .insert((!error.is_permanent()).then(|| first.rules_id()), Reason::Gpu(error).into());
                self.search_into(queries, fields, context)
            }
            other => other,
        }
    }
}
