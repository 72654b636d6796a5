//! A graph of masses and springs, and the coarser one that stands for it.

const NONE: usize = usize::MAX;

pub struct Level {
    pub masses: Vec<f64>,
    /// Each vertex's neighbours, with the strength of the spring to each.
    pub springs: Vec<Vec<(usize, f64)>>,
}

impl Level {
    /// A vertex's mass grows with its springs, so hubs keep their distance and clusters show.
    pub fn new(vertices: usize, links: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        let mut springs = vec![Vec::new(); vertices];
        for (a, b, strength) in links {
            springs[a].push((b, strength));
            springs[b].push((a, strength));
        }
        let masses = springs.iter().map(|own| 1.0 + own.iter().map(|spring| spring.1).sum::<f64>()).collect();
        Self { masses, springs }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    /// Each connected component with its vertices, the largest first.
    pub fn components(&self) -> Vec<(Vec<usize>, Self)> {
        let (mut components, mut place) = (Vec::new(), vec![NONE; self.len()]);
        for start in 0..self.len() {
            if place[start] != NONE {
                continue;
            }
            place[start] = 0;
            let (mut members, mut springs) = (vec![start], Vec::new());
            while let Some(&vertex) = members.get(springs.len()) {
                let renumber = |&(other, strength): &(usize, f64)| {
                    if place[other] == NONE {
                        place[other] = members.len();
                        members.push(other);
                    }
                    (place[other], strength)
                };
                springs.push(self.springs[vertex].iter().map(renumber).collect());
            }
            let masses = members.iter().map(|&vertex| self.masses[vertex]).collect();
            components.push((members, Self { masses, springs }));
        }
        components.sort_by_key(|(members, _)| std::cmp::Reverse(members.len()));
        components
    }

    /// Each vertex's group, and the graph of the groups. If this is connected, that is at most half its size.
    ///
    /// A vertex may join a pair that is already made. A matching alone would shrink a star by one leaf at a time.
    pub fn coarsened(&self) -> (Vec<usize>, Self) {
        let (mut groups, mut masses) = (vec![NONE; self.len()], Vec::<f64>::new());
        let mut lightest_first = Vec::from_iter(0..self.len());
        lightest_first.sort_by(|&a, &b| self.masses[a].total_cmp(&self.masses[b]));
        for vertex in lightest_first {
            if groups[vertex] != NONE {
                continue;
            }
            let pull = |&&(other, strength): &&(usize, f64)| {
                strength / masses.get(groups[other]).unwrap_or(&self.masses[other])
            };
            let closest = self.springs[vertex].iter().max_by(|a, b| pull(a).total_cmp(&pull(b)));
            let partner = closest.map_or(vertex, |spring| spring.0);
            if groups[partner] == NONE {
                groups[partner] = masses.len();
                masses.push(self.masses[partner]);
            }
            groups[vertex] = groups[partner];
            masses[groups[vertex]] += self.masses[vertex];
        }
        let mut springs = vec![Vec::new(); masses.len()];
        for (own, &group) in self.springs.iter().zip(&groups) {
            let between = own.iter().map(|&(other, strength)| (groups[other], strength));
            springs[group].extend(between.filter(|spring| spring.0 != group));
        }
        for own in &mut springs {
            own.sort_by_key(|spring| spring.0);
            *own = Vec::from_iter(
                own.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|it| it.1).sum())),
            );
        }
        (groups, Self { masses, springs })
    }
}
